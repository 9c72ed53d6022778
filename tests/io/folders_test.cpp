#include "io/folders.hpp"

#include <pwd.h>

#include <cstdlib>
#include <map>

#include "io/files.hpp"
#include "support/file_system.hpp"
#include "tilewright/transpose.hpp"

namespace tilewright::test {
namespace {

namespace fs = std::filesystem;

/// Unsets HOME and XDG_DATA_HOME during a test, and restores them for the next one.
class Folders : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"HOME", "XDG_DATA_HOME"}) {
      if (const char* value = std::getenv(name)) saved_[name] = value;
      unsetenv(name);
    }
  }
  void TearDown() override {
    for (const char* name : {"HOME", "XDG_DATA_HOME"}) unsetenv(name);
    for (const auto& [name, value] : saved_) setenv(name.c_str(), value.c_str(), 1);
  }

 private:
  std::map<std::string, std::string> saved_;
};

fs::perms mode_of(const fs::path& path) { return fs::status(path).permissions(); }

TEST_F(Folders, TheStoreFollowsItsVariableAndThenXdg) {
  setenv("TILEWRIGHT_STORE", "/named", 1);
  setenv("XDG_DATA_HOME", "/data", 1);
  setenv("HOME", "/home/user", 1);
  EXPECT_EQ(store_folder(), "/named");
  unsetenv("TILEWRIGHT_STORE");
  EXPECT_EQ(store_folder(), "/data/tilewright");
  setenv("XDG_DATA_HOME", "relative", 1);
  EXPECT_EQ(store_folder(), "/home/user/.local/share/tilewright");
}

TEST_F(Folders, WithNoHomeVariableTheAccountsHomeIsUsed) {
  const passwd* const account = getpwuid(geteuid());
  if (account == nullptr) GTEST_SKIP() << "needs an account";
  const fs::path expected = fs::path(account->pw_dir) / ".local/share/tilewright";
  unsetenv("TILEWRIGHT_STORE");
  EXPECT_EQ(store_folder(), expected);
  for (const char* home : {"", "relative"}) {
    setenv("HOME", home, 1);
    EXPECT_EQ(store_folder(), expected);
  }
}

TEST_F(Folders, WithNoHomeAtAllTheErrorNamesWhatToSetButALibraryCallRuns) {
  if (geteuid() != 0 || chown(scratch().c_str(), bob, bob) != 0 || getpwuid(bob) != nullptr)
    GTEST_SKIP() << "needs root, to act as a user with no account";
  unsetenv("TILEWRIGHT_STORE");
  unsetenv("XDG_CACHE_HOME");
  const ActingAs user(bob);
  EXPECT_THAT(refusal([] { store_folder(); }), HasSubstr("set HOME or XDG_DATA_HOME"));
  EXPECT_THAT(refusal([] { cache_folder(); }), HasSubstr("set HOME or XDG_CACHE_HOME"));

  Context cpu({.device = cpu_device});
  const std::vector<float> in = {1, 2, 3, 4, 5, 6};
  std::vector<float> out(in.size());
  transpose<float>(cpu, {in.data(), 2, 3}, {out.data(), 3, 2});
  EXPECT_THAT(out, testing::ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST_F(Folders, TheCacheIsPrivateAlsoIfItWasLeftOpen) {
  setenv("XDG_CACHE_HOME", (scratch() / "cache").c_str(), 1);
  const fs::path cache = cache_folder();
  EXPECT_EQ(mode_of(cache), fs::perms(0700));
  chmod(cache.c_str(), 0755);
  EXPECT_EQ(mode_of(cache_folder()), fs::perms(0700));
}

TEST_F(Folders, AFolderForEveryoneThatTheCacheLinksToStaysOpen) {
  shell("mkdir -m 1777 everyone && ln -s everyone tilewright");
  setenv("XDG_CACHE_HOME", scratch().c_str(), 1);
  EXPECT_EQ(mode_of(cache_folder()), fs::perms(01777));
}

TEST(PrivateFiles, AreForTheirOwnerAloneAsAreTheirNewFolders) {
  const fs::path file = scratch() / "a/b/file";
  write_private_file(file, "old");
  chmod(file.c_str(), 0644);
  write_private_file(file, "new");
  EXPECT_EQ(read_file(file), "new");
  EXPECT_EQ(mode_of(file), fs::perms(0600));
  EXPECT_EQ(mode_of(scratch() / "a"), fs::perms(0700));
  EXPECT_EQ(mode_of(scratch() / "a/b"), fs::perms(0700));
}

}  // namespace
}  // namespace tilewright::test
