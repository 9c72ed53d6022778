#include "io/command.hpp"

#include <unistd.h>

#include <csignal>

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

CommandResult sh(const std::string& script, const CommandOptions& options = {}) {
  return run_command({"sh", "-c", script}, options);
}

TEST(RunCommand, PassesWordsWithNoShell) {
  EXPECT_EQ(run_command({"printf", "[%s]", "a b", "$HOME;*"}).output, "[a b][$HOME;*]");
}

TEST(RunCommand, ReturnsTheStatusOrTheSignalAndBothOutputs) {
  const CommandResult failed = sh("echo out; echo err >&2; cat; exit 3");
  EXPECT_EQ(failed.output, "out\nerr\n");
  EXPECT_EQ(failed.ending(), "exited with status 3");
  EXPECT_FALSE(failed.succeeded());
  EXPECT_EQ(sh("kill -TERM $$").signal, SIGTERM);
}

TEST(RunCommand, SetsTheFolderAndTheEnvironment) {
  EXPECT_TRUE(
      sh("printf %s \"$HOME\" > home", {.folder = scratch(), .environment = {{"HOME", "a b"}}})
          .succeeded());
  EXPECT_EQ(read_file(scratch() / "home"), "a b");
}

TEST(RunCommand, KeepsOnlyTheStartOfALongOutput) {
  const CommandResult result = run_command({"seq", "100000"}, {.max_output_bytes = 4});
  EXPECT_TRUE(result.succeeded());
  EXPECT_EQ(result.output, "1\n2\n");
}

TEST(RunCommand, StaysInTheCallersProcessGroup) {
  EXPECT_EQ(std::stoi(sh("cut -d' ' -f5 /proc/$$/stat").output), getpgrp());
}

TEST(RunCommand, ATimeOutKillsTheProgram) {
  const CommandResult result = run_command({"sleep", "600"}, {.timeout_seconds = 0.3});
  EXPECT_TRUE(result.timed_out);
  EXPECT_EQ(result.signal, SIGKILL);
}

TEST(RunCommand, NamesAProgramThatCannotStart) {
  EXPECT_THAT(refusal<Error>([] { run_command({"no-such-program"}); }),
              HasSubstr("no-such-program"));
}

}  // namespace
}  // namespace tilewright::test
