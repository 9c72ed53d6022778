#include "tuner/measure/finals.hpp"

#include "support/support.hpp"

namespace tilewright::test {
namespace {

Evaluation timed(const std::vector<double>& samples, std::size_t peak_bytes = 0) {
  return {.timing = summarise(samples), .peak_bytes = peak_bytes};
}

TEST(Finals, AreTheFewCloseToTheFastestWithTheMostFrugalOfThem) {
  const std::vector<Evaluation> finalists = choose_finalists({timed({150}, 1),
                                                              timed({104}, 9),
                                                              timed({100}, 9),
                                                              timed({101}, 9),
                                                              timed({102}, 9),
                                                              timed({105}, 2),
                                                              {.status = Status::incorrect}},
                                                             Objective::time);
  std::vector<double> times(finalists.size());
  std::ranges::transform(finalists, times.begin(), &Evaluation::cost_ms);
  EXPECT_THAT(times, testing::ElementsAre(100, 101, 102, 105));
}

TEST(Finals, NeverHoldTheSameCodeTwice) {
  std::vector<Evaluation> all = {timed({100}), timed({100}), timed({101}), timed({102})};
  all[0].code_id = all[1].code_id = "same";
  EXPECT_EQ(choose_finalists(all, Objective::time).size(), 3U);
}

TEST(Finals, ForEnergyAreTheMostFrugalAndTheFasterOnesOfTheFrontier) {
  std::vector<Evaluation> all;
  for (const auto& [ms, joules] :
       {std::pair{10.0, 9.0}, {11, 9.5}, {12, 7}, {15, 5}, {16, 5.2}, {17, 8}}) {
    all.push_back({.config = {"v", {{"ms", ms}}},
                   .timing = summarise({ms}),
                   .metrics = {{metric::energy, joules}}});
  }
  const std::vector<Evaluation> finalists = choose_finalists(all, Objective::energy);
  std::vector<double> times(finalists.size());
  std::ranges::transform(finalists, times.begin(), &Evaluation::cost_ms);
  EXPECT_THAT(times, testing::ElementsAre(15, 16, 10, 12));
  EXPECT_EQ(choose_winner(finalists, Objective::energy).cost_ms(), 15);
  EXPECT_EQ(choose_winner(finalists, Objective::time).cost_ms(), 10);
  EXPECT_EQ(energy_frontier(finalists).size(), 3U);
}

TEST(Finals, MakeOnlyTheirLeastRoundsWhenTheTimeIsUp) {
  EXPECT_EQ(run_final(1, 0, [](std::size_t) { return timed({1}); }).at(0).timing.samples, 3);
}

TEST(Finals, TakeTurnsSoThatADriftFavoursNobody) {
  double drift = 0;  // One after the other, the first would seem 10% faster than the second.
  const std::vector<Evaluation> results = run_final(
      2, INFINITY, [&](std::size_t i) { return timed({(i == 0 ? 103 : 100) + ++drift}); });
  EXPECT_EQ(results[0].timing.samples, 10);
  EXPECT_LT(results[1].cost_ms(), results[0].cost_ms());
}

TEST(Finals, AmongStatisticalTiesTheLeastMemoryWins) {
  const Evaluation fastest = timed({99, 100, 101}, 64);
  EXPECT_EQ(choose_winner({fastest, timed({100.5, 101, 102}, 16)}, Objective::time).peak_bytes,
            16U);
  EXPECT_EQ(choose_winner({fastest, timed({101.2, 101.3, 101.4}, 16)}, Objective::time).peak_bytes,
            64U);
  EXPECT_EQ(choose_winner({fastest, timed({90, 107, 130}, 16)}, Objective::time).peak_bytes, 64U);
}

TEST(Finals, ThrottlingIsWaitedOutButNotForEver) {
  for (const int throttled_turns : {1, 1000}) {
    int turns = 0;
    const Evaluation result = run_final(1, INFINITY, [&](std::size_t) {
                                Evaluation one = timed({1});
                                one.conditions = Conditions{1980};
                                if (turns++ < throttled_turns)
                                  one.conditions = Conditions{900, 0, {"heat"}};
                                return one;
                              }).at(0);
    EXPECT_EQ(turns, throttled_turns == 1 ? 20 : 30);
    EXPECT_EQ(to_string(*result.conditions),
              throttled_turns == 1 ? "1980 MHz" : "900 MHz, throttled by heat");
    EXPECT_EQ(result.conditions->disturbed(), throttled_turns > 1);
  }
}

}  // namespace
}  // namespace tilewright::test
