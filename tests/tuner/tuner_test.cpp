#include "tuner/tuner.hpp"

#include <numeric>

#include "support/support.hpp"
#include "tuner/report/frontier.hpp"
#include "tuner/toy_operation.hpp"
#include "tuner/trial_cache.hpp"

namespace tilewright::test {
namespace {

class Tuning : public testing::Test {
 protected:
  Outcome tune(const std::vector<Value>& values, const SearchOptions& search = {}) {
    return Tuner(device, options)
        .tune(toy, {"toy", "none", {1}, data}, {{}, {{"ms", values}}}, search,
              [](const Outcome&) {});
  }
  void use_source(const std::string& source) {
    toy.source = source;
    options.worker.command.push_back(source);
  }
  static std::int64_t stored_winner() { return load_store(scratch()).entries.at(0).config["ms"]; }
  static std::size_t journal_lines() {
    return std::ranges::count_if(parse_journal(read_file(scratch() / "journal.jsonl")),
                                 &JournalLine::of_search);
  }

  ToyOperation toy;
  Place data = Place::device;
  DeviceInfo device = describe_device(cpu_device);
  TunerOptions options = {scratch(), {{"/proc/self/exe", "toy-worker"}}};
};

TEST_F(Tuning, EachFailureIsRecordedWithItsReasonAndTheRightConfigurationWins) {
  options.worker.timeout_seconds = 3;
  device.capability = 75;
  const Outcome outcome = tune({wrong, crashes, hangs, throws, does_not_compile, 40, 1});

  const std::vector<std::pair<Status, std::string>> expected = {
      {Status::incorrect, "planted error"},
      {Status::killed, "Killed"},
      {Status::timed_out, "3 s"},
      {Status::failed, "planted failure"},
      {Status::compile_failed, "broken.cuh(1)"}};
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(outcome.evaluations.at(i).status, expected[i].first);
    EXPECT_THAT(outcome.evaluations.at(i).reason, HasSubstr(expected[i].second));
    EXPECT_EQ(outcome.evaluations.at(i).timing.samples, 0);
  }
  EXPECT_EQ(stored_winner(), 1);
  EXPECT_EQ(journal_lines(), 7U);
  EXPECT_THAT(read_file(scratch() / "journal.jsonl"), HasSubstr("planted error"));
}

TEST_F(Tuning, NothingIsStoredWhenNothingIsCorrect) {
  EXPECT_FALSE(tune({wrong}).best);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "best.json"));
}

TEST_F(Tuning, APrunedConfigurationGetsOneSampleUntilItIsTheOnlyOne) {
  EXPECT_EQ(tune({1, 100}).evaluations.at(1).timing.samples, 1);
  EXPECT_EQ(tune({1, 100}).reused, 2U);
  EXPECT_GE(tune({100}).evaluations.at(0).timing.samples, 3);
}

TEST_F(Tuning, OnlyNewConfigurationsAreMeasuredUnlessTheRunIsFresh) {
  tune({1, 30});
  EXPECT_EQ(tune({1, 30, 40}).reused, 2U);
  EXPECT_EQ(journal_lines(), 3U);
  options.fresh = true;
  EXPECT_EQ(tune({1, 30, 40}).reused, 0U);
}

TEST_F(Tuning, AnotherSourceOrToolchainIsMeasuredAgain) {
  tune({1});
  use_source("second");
  EXPECT_EQ(tune({1}).reused, 0U);
  device.driver = "newer";
  EXPECT_EQ(tune({1}).reused, 0U);
}

TEST_F(Tuning, AJournalCutOffInMidLineLosesOnlyThatLine) {
  tune({1, 30});
  const auto journal = scratch() / "journal.jsonl";
  std::filesystem::resize_file(journal, read_file(journal).find("/verified") - 100);
  EXPECT_EQ(tune({1, 30}).reused, 1U);
  EXPECT_EQ(tune({1, 30}).reused, 2U);
}

TEST_F(Tuning, ANarrowSearchKeepsTheWinnerOfAWideOneUnlessThatIsStale) {
  tune({1, 30});
  EXPECT_TRUE(tune({30}).unbeaten);
  EXPECT_EQ(stored_winner(), 1);
  EXPECT_TRUE(load_store(scratch()).entries.at(0).reused);
  use_source("second");
  tune({30});
  EXPECT_EQ(stored_winner(), 30);
}

TEST_F(Tuning, BudgetsEndTheSearchButNeverBeforeOneEvaluation) {
  EXPECT_EQ(tune({1, 2, 3, 4}, {.seconds = 1e-9}).evaluations.size(), 1U);
  const Outcome outcome = tune({1, 2, 3, 4}, {.max_evaluations = 3});
  EXPECT_EQ(outcome.evaluations.size(), 3U);
  EXPECT_EQ(outcome.space_size, 4U);
}

TEST_F(Tuning, AKillIsTriedAgainAndSoIsATimeOutThatHasBeenRaised) {
  options.worker.timeout_seconds = 1;
  EXPECT_FALSE(tune({crashes, 300}).best);
  EXPECT_EQ(tune({crashes, 300}).reused, 1U);
  options.worker.timeout_seconds = 60;
  EXPECT_TRUE(tune({300}).best);
}

TEST_F(Tuning, OfALongProblemOnlyTheBestFewByTheCostModelAreTimed) {
  data = Place::pinned;
  const std::vector<Value> values = {30, 40, throws, 7, 50, 6, 8};
  std::vector<std::int64_t> timed;
  for (const Evaluation& one : tune(values).evaluations) timed.push_back(one.config["ms"]);
  EXPECT_THAT(timed, testing::ElementsAre(6, 7, 8));
  EXPECT_EQ(tune(values).reused, 3U);

  EXPECT_EQ(tune(values, {.strategy = Strategy::exhaustive}).evaluations.size(), 7U);
  EXPECT_EQ(tune({1, 30, 40, 50}).evaluations.size(), 4U);
}

TEST_F(Tuning, TheFinalIsHeldOnceButItsWinnerIsTimedInEachRunAndItsCacheStateIsRecorded) {
  const Outcome first = tune({20, 60});
  ASSERT_EQ(first.finalists.size(), 1U);
  EXPECT_GE(first.best->timing.samples, 6);
  EXPECT_EQ(load_store(scratch()).entries.at(0).timing.high_ms, first.finalists[0].timing.high_ms);
  const Outcome second = tune({20, 60});
  EXPECT_EQ(second.finalists.at(0).timing, first.best->timing);
  EXPECT_NE(load_store(scratch()).entries.at(0).timing.median_ms, first.best->timing.median_ms);
  EXPECT_FALSE(load_store(scratch()).entries.at(0).reused);

  options.worker.cache = Cache::warm;
  EXPECT_EQ(tune({60}).reused, 0U);
  EXPECT_EQ(load_store(scratch()).entries.at(0).cache, Cache::warm);
}

TEST_F(Tuning, AGuidedSearchThatIsRunAgainGoesOnFromWhatTheJournalHolds) {
  std::vector<Value> values(30);
  std::iota(values.begin(), values.end(), 0);
  EXPECT_EQ(tune(values, {.max_evaluations = 13}).strategy, Strategy::guided);
  EXPECT_EQ(tune(values, {.max_evaluations = 15}).reused, 13U);
}

TEST_F(Tuning, ASourceThatChangesDuringTheRunIsNotFiledUnderTheOldOne) {
  toy.source = "not the worker's";
  EXPECT_THAT(tune({1}).evaluations.at(0).reason, HasSubstr("changed during the run"));
  EXPECT_EQ(tune({1}).reused, 0U);
}

TEST_F(Tuning, NorIsOneThatChangesBeforeTheFinalCrownedOnTheOldOnesCheck) {
  Worker worker(options.worker, device);
  const Problem problem = {"toy", "none", {1}};
  const Trial edited = {{"sleep", {{"ms", 1}}}, "what the search saw"};
  EXPECT_THAT(worker.run({Action::compare, problem, {edited}}).evaluations.at(0).reason,
              HasSubstr("changed during the run"));
  EXPECT_TRUE(worker.run({Action::verify, problem, {edited}}).evaluations.at(0).interrupted());
}

TEST_F(Tuning, WhatAnEarlierCheckerRejectedIsTriedAgain) {
  tune({wrong});
  EXPECT_EQ(tune({wrong}).reused, 1U);
  shell("sed -i 's/,\"checker\":[0-9]*//' journal.jsonl");
  EXPECT_EQ(tune({wrong}).reused, 0U);
}

TEST_F(Tuning, AWinnerThatNowFailsLeavesTheStore) {
  tune({300});
  options.fresh = true;
  options.worker.timeout_seconds = 0.1;
  tune({300});
  EXPECT_TRUE(load_store(scratch()).entries.at(0).reused) << "a time-out disproves nothing";
  update_store(scratch(), device,
               [](std::vector<Entry>& all) { all.at(0).config.values["ms"] = wrong; });
  options.worker.timeout_seconds = 60;
  tune({wrong});
  EXPECT_TRUE(load_store(scratch()).entries.empty());
}

TEST_F(Tuning, ALeaderThatFailsInTheFinalDoesNotWin) {
  const Outcome outcome = tune({20, throws_in_time});
  EXPECT_EQ(stored_winner(), 20);
  EXPECT_EQ(outcome.evaluations.at(1).reason, "planted late failure");
}

TEST_F(Tuning, ALeaderThatIsKilledInTheFinalKeepsItsTime) {
  tune({20, killed_in_time});
  EXPECT_EQ(stored_winner(), killed_in_time);
}

TEST_F(Tuning, AResultUnderTheDefaultLimitStandsOnlyForTheSamePlan) {
  toy.most_bytes = mib;
  Journal journal(scratch());
  const auto key = [&](std::size_t limit) {
    const Problem problem = {"toy", "none", {1}, Place::pinned};
    const Problem limited = problem.limited_by_default(limit);
    return TrialCache(journal, toy, problem, limited, device, {}).key({"sleep", {{"ms", 1}}});
  };
  EXPECT_EQ(key(gib), key(2 * gib));
  EXPECT_NE(key(gib), key(mib / 2));
}

TEST_F(Tuning, AWorkerThatCannotLoadAProblemBlamesNoConfiguration) {
  LocalRunner runner(options.worker, device);
  TrialScheduler scheduler(runner, {RankInfo()});
  const Trial trial = Trial::of(toy, {"sleep", {{"ms", 1}}});
  const auto evaluate = [&](const char* operation) {
    scheduler.submit({Action::evaluate, {operation, "none", {1}}, {trial}}, {});
    return scheduler.finish(runner.collect(60).value());
  };
  EXPECT_TRUE(evaluate("toy"));
  EXPECT_THAT(refusal<Error>([&] { evaluate("other"); }), HasSubstr("cannot load other"));
  EXPECT_TRUE(Worker({{"/no/such/program"}}, device)
                  .run({Action::compile, {}, {trial}})
                  .evaluations.at(0)
                  .interrupted());
}

TEST_F(Tuning, AWorkerThatIsKilledWhileItLoadsInterruptsTheTrialThatWaitedForIt) {
  LocalRunner runner({{"/bin/sh", "-c", "kill -KILL $$"}}, device);
  const Trial trial = Trial::of(toy, {"sleep", {{"ms", 1}}});
  runner.submit(0, {Action::evaluate, {"toy", "none", {1}}, {trial}});
  const Evaluation result = runner.collect(60).value().evaluations.at(0);
  EXPECT_EQ(result.status, Status::killed);
  EXPECT_EQ(result.config, trial.config);
}

TEST(Worker, ACheckAtOtherSizesThatHangsNamesItsOwnTimeLimit) {
  Worker worker({.command = {"/bin/sleep", "60"}, .timeout_seconds = 0.25},
                describe_device(cpu_device));
  const TrialResult result = worker.run({.action = Action::check_at, .seconds = 0.75});
  EXPECT_EQ(result.failure.value().message, "no result within 1 s");
}

TEST(Frontier, NamesTheSmallestLimitWithinFivePercentOfTheBest) {
  std::vector<Outcome> outcomes;
  for (const auto& [limit, ms] : {std::pair{64, 100.0}, {1, 300}, {16, 104}, {4, 106}, {32, 110}}) {
    outcomes.push_back({.problem = {"toy", "none", {1}, Place::pinned, limit * mib},
                        .best = Evaluation{.timing = summarise({ms})}});
  }
  outcomes.push_back({.problem = {"toy", "none", {2}, Place::pinned, mib}, .best = Evaluation{}});
  const std::vector<Frontier> found = frontiers(outcomes);
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(found[0].sufficient_limit(), 16 * mib);
  std::vector<bool> gains;
  for (const Frontier::Point& point : found[0].points) gains.push_back(point.gains);
  EXPECT_THAT(gains, testing::ElementsAre(true, true, true, false, true));
}

}  // namespace
}  // namespace tilewright::test
