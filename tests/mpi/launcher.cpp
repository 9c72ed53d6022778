#include "mpi/launcher.hpp"

#include <fmt/format.h>

#include "io/files.hpp"
#include "io/quantities.hpp"

namespace tilewright::test {
namespace {

/// In the place of ssh. Daemons on one machine must not share a session folder.
constexpr const char* local_agent = R"sh(#!/bin/sh
export OMPI_MCA_orte_tmpdir_base="$(dirname "$0")/.host-$1"
mkdir -p "$OMPI_MCA_orte_tmpdir_base"
shift
exec sh -c "$*"
)sh";

}  // namespace

std::string Launch::operator()(const std::string& arguments) const {
  // Over TCP, because a limit on a rank's files or memory would also hit MPI's shared memory.
  std::string command = fmt::format(
      "timeout 300 mpirun -n {} --bind-to none --mca btl self,tcp --mca btl_tcp_if_include lo",
      ranks);
  if (apart) {
    replace_file(scratch() / ".agent", local_agent);
    std::filesystem::permissions(scratch() / ".agent", std::filesystem::perms::owner_all);
    // A machine without ssh may be set to the `isolated` launcher, which starts no daemons.
    command += fmt::format(
        " --mca plm rsh --mca plm_rsh_agent '{}/.agent' --mca plm_rsh_no_tree_spawn 1"
        " --mca oob_tcp_if_include lo --mca rtc ^hwloc --host 127.0.0.2",
        scratch().string());
    for (int rank = 1; rank < ranks; ++rank) command += fmt::format(",127.0.0.{}", rank + 2);
  }
  std::string script = "echo $$ >.pid.$OMPI_COMM_WORLD_RANK; ";
  for (const auto& [rank, words] : before)
    script += fmt::format("if [ $OMPI_COMM_WORLD_RANK = {} ]; then {}; fi; ", rank, words);
  return fmt::format("{} sh -c '{}exec tilewright-mpi \"$@\"' sh {} </dev/null", command, script,
                     arguments);
}

std::string log_turns_to(const std::string& file) {
  return "export NVTX_INJECTION64_PATH=$(dirname \"$(command -v tilewright)\")/libnvtx-recorder.so "
         "TURNS_FILE=" +
         file;
}

std::string wait_until(const std::string& condition) {
  return fmt::format("timeout 120 sh -c 'until {}; do sleep 0.02; done' 2>/dev/null", condition);
}

void expect_to_fail(const std::string& command, int status, const std::string& cause) {
  const Finished run = shell(command);
  EXPECT_EQ(run.status, status) << command << '\n' << run.err;
  std::vector<std::string> ours = split(run.err, '\n');
  std::erase_if(ours, [](const std::string& line) { return !line.starts_with("tilewright: "); });
  EXPECT_THAT(ours, testing::ElementsAre(testing::ContainsRegex(cause))) << run.err;
}

void Mpi::SetUp() {
  if (!has_open_mpi()) GTEST_SKIP() << "needs tilewright-mpi and Open MPI 4";
}

void GpuMpi::SetUp() {
  if (gpu_count() == 0) GTEST_SKIP() << "needs a GPU";
  Mpi::SetUp();
}

}  // namespace tilewright::test
