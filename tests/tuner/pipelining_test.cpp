// The pipeline with real processes.
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "io/files.hpp"
#include "support/user_tuning.hpp"
#include "tuner/toy_operation.hpp"

namespace tilewright::test {
namespace {

/// Waits up to a minute for a condition that another process brings about.
bool eventually(const std::function<bool()>& holds) {
  for (int tries = 0; tries < 6000 && !holds(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return holds();
}

class Compilers : public testing::Test {
 protected:
  /// Of the process that the endless build has started: S if it sleeps, T if it is stopped, Z if it
  /// has ended, and a blank before it has begun.
  static char state_of_the_child() {
    const std::string state =
        shell("test -s store.pid && (cut -d' ' -f3 /proc/$(cat store.pid)/stat || echo Z)").out;
    return state.empty() ? ' ' : state[0];
  }
  static bool child_becomes(char state) {
    return eventually([&] { return state_of_the_child() == state; });
  }

  ToyOperation toy;
  DeviceInfo device = describe_device(cpu_device);
  WorkerOptions options = {{"/proc/self/exe", "toy-worker"}};
  TrialRequest endless = {.action = Action::compile,
                          .problem = {"toy", "none", {1}},
                          .trials = {Trial::of(toy, {"sleep", {{"ms", builds_for_ever}}})},
                          .build_id = "endless"};
};

TEST_F(Compilers, ArePausedResumedAndKilledWithAllThatTheyHaveStarted) {
  LocalRunner runner(options, device);
  runner.submit(0, endless);
  ASSERT_TRUE(child_becomes('S'));
  runner.submit(0, {Action::pause_builds});
  EXPECT_TRUE(child_becomes('T'));
  runner.submit(0, {Action::resume_builds});
  EXPECT_TRUE(child_becomes('S'));
  runner.submit(0, {.action = Action::cancel_build, .build_id = "endless"});
  EXPECT_EQ(runner.collect(60).value().evaluations.at(0).status, Status::killed);
  EXPECT_TRUE(child_becomes('Z'));
}

using CompilersDeathTest = Compilers;

TEST_F(CompilersDeathTest, EndWithATunerThatIsKilledWhileTheyArePaused) {
  scratch();  // Its name must be the parent's.
  const auto pause_and_die = [&] {
    LocalRunner runner(options, device);
    runner.submit(0, endless);
    if (child_becomes('S')) runner.submit(0, {Action::pause_builds});
    if (child_becomes('T')) std::raise(SIGKILL);
  };
  EXPECT_EXIT(pause_and_die(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(child_becomes('Z'));
}

TEST_F(Compilers, ThatOutlastTheBudgetAreKilledAndLeaveNoResult) {
  Tuner tuner(device, {.folder = scratch(), .worker = options, .compilers = 2});
  const Outcome outcome =
      tuner.tune(toy, endless.problem, {{}, {{"ms", {1, builds_for_ever, 2}}}},
                 {.strategy = Strategy::exhaustive, .seconds = 4}, [](const Outcome&) {});
  EXPECT_EQ(outcome.best.value().config["ms"], 1);
  EXPECT_EQ(outcome.evaluations.size(), 2U);
  EXPECT_TRUE(child_becomes('Z'));
}

TEST_F(Compilers, NorDoesAHangingTrialOutlastTheBudget) {
  const auto tune = [&] {
    return Tuner(device, {scratch(), options})
        .tune(toy, endless.problem, {{}, {{"ms", {1, hangs, 2}}}},
              {.strategy = Strategy::exhaustive, .seconds = 3}, [](const Outcome&) {});
  };
  const Outcome first = tune();
  ASSERT_EQ(first.evaluations.size(), 2U);
  EXPECT_THAT(first.evaluations[1].reason, HasSubstr("the time budget ended it"));
  EXPECT_EQ(first.finalists.size(), 1U);
  EXPECT_EQ(tune().evaluations.size(), 3U) << "the next run gets past it";
}

using Pipelining = UserTuning;

TEST_P(Pipelining, ConfigurationsWithTheSameCodeAndLaunchAreTimedOnce) {
  use_kernel("y[i] = x[i] + (V == 4 ? 1 : 0);", "[1, 2, 3, 4]");
  const Outcome outcome = tune();
  const std::vector<Evaluation>& all = outcome.evaluations;
  ASSERT_EQ(all.size(), 4U);
  EXPECT_NE(all[1].duplicate, all[2].duplicate);
  EXPECT_EQ(all[1].timing, all[2].timing);
  EXPECT_FALSE(all[0].duplicate);
  EXPECT_EQ(all[3].status, Status::incorrect);
  EXPECT_EQ(outcome.finalists.size(), 1U);
  EXPECT_GT(outcome.gain().value(), 1.5);
}

TEST_P(Pipelining, TheSameCodeInAnotherLaunchIsTimedAgain) {
  use_kernel("y[i] = x[i];", "[2, 3]");
  document["KernelSpecification"]["GlobalSize"]["X"] = "math.ceil(ProblemSize[0] / 256) + V";
  EXPECT_EQ(std::ranges::count_if(tune().evaluations, &Evaluation::duplicate), 0);
}

TEST_P(Pipelining, TheSameCodeWithOtherInitialDataIsCheckedAgain) {
  use_kernel("y[i] = x[i] * scale;", "[2, 3]", "__device__ float scale = V;");
  EXPECT_THAT(verdict(tune(), 3), HasSubstr("incorrect"));
}

TEST_P(Pipelining, ALaunchThatNoGpuAllowsIsNotCompiled) {
  use_kernel("y[i] = x[i];", "[1, 8]", "static_assert(V == 1);");
  document["KernelSpecification"]["LocalSize"]["X"] = "256 * V";
  EXPECT_THAT(verdict(tune(), 8),
              HasSubstr("failed: a block of 2048x1x1 threads cannot be launched"));
}

TEST_P(Pipelining, TheJournalEndsWithTheHistoryOfTheLastRunThatSearched) {
  use_kernel("y[i] = x[i];");
  const History first = tune().history;
  tune();
  std::vector<JournalLine> lines = parse_journal(read_file(scratch() / "mine/journal.jsonl"));
  std::erase_if(lines, [](const JournalLine& line) { return !line.history; });
  ASSERT_EQ(lines.size(), 1U);
  EXPECT_EQ(lines[0].history.value().best_ms_by_second, first.best_ms_by_second);
  EXPECT_GT(first.compiler_seconds, 0);
}

TILEWRIGHT_ON_EACH_DEVICE(Pipelining);

}  // namespace
}  // namespace tilewright::test
