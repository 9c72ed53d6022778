// The search loop and the schedulers, on a simulated clock.
#include "tuner/replay/simulation.hpp"

#include <cmath>

#include "support/support.hpp"

namespace tilewright::test {
namespace {

using BuildSeconds = std::function<double(int x, int y)>;

/// A square bowl of configurations, whose bottom takes 1 ms.
Replay bowl(const BuildSeconds& build_seconds, int side = 30) {
  std::vector<Evaluation> recorded;
  for (int x = 1; x <= side; ++x) {
    for (int y = 1; y <= side; ++y) {
      recorded.push_back({.config = {"v", {{"x", x}, {"y", y}}},
                          .timing = summarise({1 + std::hypot(x - 6, y - 7) / 10}),
                          .build_seconds = build_seconds(x, y)});
    }
  }
  return Replay(recorded);
}

TEST(Simulation, NoCompilerWaitsForAnotherOrForTheDevice) {
  // Whole batches would each take 3 s, and so give 80 evaluations.
  const Replay replay = bowl([](int x, int y) { return (x + y) % 4 == 0 ? 3 : 1; });
  for (const Strategy strategy : {Strategy::exhaustive, Strategy::random, Strategy::guided}) {
    const Outcome outcome = simulate(replay, {.strategy = strategy, .seconds = 30}, 8);
    EXPECT_GT(outcome.history.compiler_seconds, 0.99 * 8 * 30);
    EXPECT_GT(outcome.evaluations.size(), 140U);
  }
}

TEST(Simulation, TheBudgetEndsTheBuildsThatAreStillRunning) {
  const Outcome outcome = simulate(bowl([](int, int) { return 8; }), {.seconds = 20}, 4);
  EXPECT_EQ(outcome.evaluations.size(), 8U);
  EXPECT_NEAR(outcome.history.seconds(), 20, 0.3);
}

TEST(Simulation, ABudgetShorterThanABuildStillGivesAnEvaluation) {
  EXPECT_FALSE(simulate(bowl([](int, int) { return 8; }), {.seconds = 1}, 4).evaluations.empty());
}

TEST(Simulation, GuidedSearchFindsTheBottomWithManyProposalsPending) {
  const Replay replay = bowl([](int, int) { return 2; });
  for (std::uint64_t seed = 0; seed < 3; ++seed)
    EXPECT_LT(simulate(replay, {.seconds = 22, .seed = seed}, 15).best.value().cost_ms(), 1.11);
}

TEST(Simulation, GuidedSearchPrefersWhatCompilesQuickly) {
  const Replay replay = bowl([](int, int y) { return y > 15 ? 4 : 0.5; });
  const auto count = [&](Strategy strategy) {
    return simulate(replay, {.strategy = strategy, .seconds = 20}, 4).evaluations.size();
  };
  EXPECT_GT(2 * count(Strategy::guided), 3 * count(Strategy::random));
}

TEST(Simulation, AStragglerIsGivenUpForAnotherConfiguration) {
  const Replay replay = bowl([](int x, int y) { return (7 * x + 3 * y) % 11 == 0 ? 500 : 1; });
  const Outcome outcome = simulate(replay, {.max_evaluations = 60, .seed = 1}, 8);
  EXPECT_EQ(outcome.evaluations.size(), 60U);
  EXPECT_LT(outcome.history.seconds(), 60);
}

TEST(Simulation, AStragglerIsBuiltAfterAllOnceNothingElseIsLeft) {
  const Replay replay = bowl([](int x, int y) { return x == 6 && y == 7 ? 500 : 1; }, 8);
  const Outcome outcome = simulate(replay, {.seconds = 2000}, 4);
  EXPECT_EQ(outcome.evaluations.size(), 64U);
  EXPECT_EQ(outcome.best.value().cost_ms(), 1);
}

TEST(Simulation, ExhaustiveAndRandomSearchTakeTheSamePathWithAnyCountOfCompilers) {
  const Replay replay = bowl([](int x, int y) { return 1 + x * y % 5; });
  for (const Strategy strategy : {Strategy::exhaustive, Strategy::random}) {
    const SearchOptions search = {.strategy = strategy, .max_evaluations = 40, .seed = 3};
    EXPECT_TRUE(std::ranges::equal(simulate(replay, search, 7).evaluations, replay.run(search), {},
                                   &Evaluation::config, &Evaluation::config));
  }
}

}  // namespace
}  // namespace tilewright::test
