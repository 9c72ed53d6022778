#include "support/support.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "io/quantities.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;

class FreshScratch : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    fs::create_directories(scratch());
    setenv("TILEWRIGHT_STORE", (scratch() / "store").c_str(), 1);
    // Shared by all tests, so that each kernel is compiled once.
    setenv("XDG_CACHE_HOME",
           (fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "test-cache").c_str(),
           1);
    // Open MPI refuses root, and more ranks than cores.
    for (const char* name : {"OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM",
                             "OMPI_MCA_rmaps_base_oversubscribe"})
      setenv(name, "1", 1);
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    // The guard of a build that was killed may be removing its own folder at the same time.
    std::error_code error;
    do {
      fs::remove_all(scratch(), error);
    } while (error == std::errc::no_such_file_or_directory);
    if (error) throw fs::filesystem_error("cannot remove the test's folder", scratch(), error);
  }
};

const bool listening = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new FreshScratch);
  return true;
}();

}  // namespace

const fs::path& scratch() {
  static const fs::path folder =
      fs::temp_directory_path() / fmt::format("tilewright-test-{}", getpid());
  return folder;
}

fs::path test_data() {
  const char* const folder = std::getenv("TILEWRIGHT_TEST_DATA");
  return folder == nullptr ? "" : folder;
}

DeviceInfo laptop_sm75() {
  return {0, "NVIDIA GeForce GTX 1650", 75, 14, 1 * mib, 64 * kib, 4 * gib, "12.8", "12.8"};
}
DeviceInfo laptop_sm86() {
  return {0,     "NVIDIA GeForce RTX 3050 Laptop GPU", 86, 16, 2 * mib, 99 * kib, 4 * gib, "13.0",
          "13.0"};
}
DeviceInfo server_sm90() {
  return {0, "NVIDIA H100 80GB HBM3", 90, 132, 50 * mib, 227 * kib, 80 * gib, "13.0", "13.0"};
}

Finished shell(const std::string& command) {
  const fs::path programs = fs::read_symlink("/proc/self/exe").parent_path();
  const int status = std::system(fmt::format("cd '{}' && PATH='{}':$PATH && ({}) >.out 2>.err",
                                             scratch().string(), programs.string(), command)
                                     .c_str());
  return {WEXITSTATUS(status), read_file(scratch() / ".out"), read_file(scratch() / ".err")};
}

bool has_open_mpi() {
  return shell("command -v tilewright-mpi && mpirun --version | grep 'Open MPI) 4'").status == 0;
}

std::string link_to_library(const std::string& arguments) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib";
  return fmt::format("{0} {1} -std=c++20 -I'{2}/include' {3} -L'{4}' -Wl,-rpath,'{4}' -ltilewright",
                     TILEWRIGHT_HOST_COMPILER, TILEWRIGHT_HOST_FLAGS, TILEWRIGHT_SOURCE_DIR,
                     arguments, folder.string());
}

nlohmann::json json_of(const std::string& command) {
  const Finished run = shell(command);
  EXPECT_EQ(run.status, 0) << command << '\n' << run.err;
  return nlohmann::json::parse(run.out);
}

void expect_refused(const std::string& command, const std::string& cause) {
  const Finished run = shell(command);
  EXPECT_EQ(run.status, 2) << command;
  EXPECT_THAT(run.err, HasSubstr(cause)) << command;
  EXPECT_EQ(std::ranges::count(run.err, '\n'), 1) << run.err;
  EXPECT_EQ(run.out, "");
}

}  // namespace tilewright::test
