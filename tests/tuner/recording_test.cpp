#include "tuner/replay/recording.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <numeric>

#include "io/files.hpp"
#include "support/support.hpp"
#include "tuner/journal.hpp"
#include "tuner/replay/replay.hpp"

namespace tilewright::test {
namespace {

std::vector<std::string> summary_of(const std::string& name) {
  std::vector<std::string> lines;
  for (const auto& [problem, evaluations] : read_recordings(scratch() / name)) {
    for (const Evaluation& one : evaluations)
      lines.push_back(format_values(one.config) + " " +
                      (one.ok() ? format_value(one.cost_ms()) : to_string(one.status)));
  }
  return lines;
}

const std::string open_cache = R"({"tune_params_keys": ["x"], "cache": {
"1": {"x": 1, "time": 2.5, "times": [2, 3], "power": NaN, "ratio":-Infinity},
"2": {"x": 2, "time": "CompilationFailedConfig"},
"3": {"x": 3, "time": 1e20},)";

TEST(Recordings, T4IsReadWithTheQuirksOfItsWriters) {
  replace_file(scratch() / "a.json", R"({"metadata": {"timeunit": "miliseconds"}, "results": [
    {"configuration": {"x": "16", "t": "half"}, "times": {"compilation": 9}, "invalidity": "correct", "correctness": 1, "measurements": [{"name": "time", "value": 2.5, "unit": ""}]},
    {"configuration": {"x": 2}, "times": {}, "invalidity": "runtime", "correctness": 0, "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]},
    {"configuration": {"x": 3}, "times": {"runtimes": [1, 2]}, "invalidity": "correct", "correctness": 1},
    {"configuration": {"x": 4}, "times": {}, "invalidity": "correct", "correctness": 1, "measurements": [{"name": "time", "value": 500, "unit": "us"}]},
    {"configuration": {"x": 5}, "times": {"runtimes": [0.1]}, "invalidity": "correctness", "correctness": 0},
    {"configuration": {"x": 6}, "times": {}, "invalidity": "constraints", "correctness": 0}]})");
  const auto expected =
      testing::ElementsAre("t=half,x=16 2.5", "x=2 failed", "x=3 1.5", "x=4 0.5", "x=5 incorrect");
  EXPECT_THAT(summary_of("a.json"), expected);
  shell("gzip a.json && head -c 200 a.json.gz >short.gz");
  EXPECT_THAT(summary_of("a.json.gz"), expected);
  EXPECT_THAT(refusal([] { summary_of("short.gz"); }), HasSubstr("cut short"));
}

TEST(Recordings, AT4TimeHasItsOwnUnitOrElseTheFiles) {
  const auto read = [](const std::string& metadata, const std::string& rest) {
    replace_file(scratch() / "a.json",
                 "{" + metadata + R"("results": [{"configuration": {"x": 1}, )" + rest + "}]}");
    return summary_of("a.json").at(0);
  };
  for (const auto& [unit, value] : {std::pair("Microseconds", "500"),
                                    {"us", "500"},
                                    {"µs", "500"},
                                    {"μs", "500"},
                                    {"Nanoseconds", "5e5"},
                                    {"ns", "500000"},
                                    {"Seconds", "5e-4"},
                                    {"s", "0.0005"},
                                    {"Milliseconds", "0.5"}}) {
    const std::string runtimes = fmt::format(R"("times": {{"runtimes": [{}]}})", value);
    for (const char* name : {"time", "TotalDuration", "elapsed"}) {
      EXPECT_EQ(
          read(
              R"("metadata": {"timeunit": "ms"},)",
              fmt::format(
                  R"({0}, "objectives": ["{1}"], "measurements": [{{"name": "compile", "value": 7, "unit": "s"}}, {{"name": "{1}", "value": {2}, "unit": "{3}"}}])",
                  runtimes, name, value, unit)),
          "x=1 0.5")
          << unit << name;
    }
    EXPECT_EQ(
        read("", fmt::format(
                     R"("measurements": [{{"name": "time", "value": [{0}, {0}], "unit": "{1}"}}])",
                     value, unit)),
        "x=1 0.5");
    EXPECT_EQ(read("", fmt::format(
                           R"({}, "measurements": [{{"name": "lap", "value": {}, "unit": "{}"}}])",
                           runtimes, value, unit)),
              "x=1 0.5");
    EXPECT_EQ(read(fmt::format(R"("metadata": {{"timeunit": "{}"}},)", unit), runtimes), "x=1 0.5");
    EXPECT_EQ(read(fmt::format(R"("Metadata": {{"TimeUnit": "{}"}},)", unit), runtimes), "x=1 0.5");
  }
  EXPECT_THAT(refusal([&] {
                read("", R"("measurements": [{"name": "time", "value": 1, "unit": "cycles"}])");
              }),
              HasSubstr("'cycles' is not a unit of time"));
  EXPECT_THAT(
      refusal([&] {
        read(
            "",
            R"("objectives": ["energy"], "measurements": [{"name": "energy", "value": 1, "unit": "J"}])");
      }),
      HasSubstr(R"(no times, and its objective is ["energy"])"));
}

TEST(Replays, ReadKttsOwnResultsAndTakeOneKernelOfThem) {
  const auto result = [](const char* kernel, int block, const char* status, int duration) {
    return nlohmann::json{
        {"KernelName", kernel},
        {"Status", status},
        {"TotalDuration", duration},
        {"Configuration", nlohmann::json::array({{{"Name", "block"}, {"Value", block}}})}};
  };
  nlohmann::json file = {
      {"Metadata", {{"TimeUnit", "Microseconds"}}},
      {"Results",
       {result("k", 32, "Ok", 500), result("k", 64, "Ok", 250),
        result("k", 128, "ValidationFailed", 1), result("k", 256, "CompilationFailed", 0),
        result("k", 512, "DeviceLimitsExceeded", 0)}}};
  replace_file(scratch() / "a.json", file.dump());
  EXPECT_THAT(summary_of("a.json"),
              testing::ElementsAre("block=32 0.5", "block=64 0.25", "block=128 incorrect",
                                   "block=256 compile_failed", "block=512 failed"));

  file["Results"].push_back(result("other", 64, "Ok", 125));
  replace_file(scratch() / "a.json", file.dump());
  expect_refused("tilewright tune --replay a.json", "k, other");
  EXPECT_EQ(json_of("tilewright tune k --replay a.json --json")["optimum_ms"], 0.25);
}

TEST(Replays, WithNoTimeToSearchForAreRefusedWithTheCause) {
  for (
      const auto& [text, cause] :
      {std::pair(
           R"({"tune_params_keys": ["a"], "objective": "score", "cache": {"1": {"a": 1, "score": 0.3}}})",
           R"(no times, and its objective is "score")"),
       {R"({"tune_params_keys": ["a"], "cache": {"1": {"a": 1, "time": "RuntimeFailedConfig"}}})",
        "every configuration in a.json failed"},
       {"<?xml version='1.0'?><TuningData/>", "is XML"}}) {
    replace_file(scratch() / "a.json", text);
    expect_refused("tilewright tune --replay a.json", cause);
  }
}

TEST(Recordings, AJournalsDamagedLinesArePassedOver) {
  const std::string damaged = R"({"version":1,"key":"cut","tim)";
  append_line(scratch() / "journal.jsonl", damaged);
  EXPECT_THAT(summary_of("journal.jsonl"), testing::IsEmpty());
  expect_refused("tilewright tune --replay journal.jsonl", "holds no evaluations");

  Journal(scratch()).append(
      {"key", {"k", "user", {8}}, {.config = {"k", {{"x", 1}}}, .timing = summarise({2.5})}});
  append_line(scratch() / "journal.jsonl", damaged);
  EXPECT_EQ(json_of("tilewright export . --format t4")["results"].size(), 1U);
}

TEST(Recordings, AJournalsTimesOfAnOlderSourceToolchainOrCacheAreLeftOut) {
  Journal journal(scratch());
  int x = 0;
  const auto add = [&](const char* variant, Cache cache, const char* source,
                       const char* toolchain) {
    journal.append({"key",
                    {"k", "user", {8}},
                    {.config = {variant, {{"x", ++x}}}, .timing = summarise({2.5})},
                    cache,
                    false,
                    source,
                    toolchain});
  };
  add("a", Cache::cold, "old", "13");
  add("a", Cache::cold, "new", "12");
  add("a", Cache::warm, "new", "13");
  add("b", Cache::cold, "its own", "13");
  add("a", Cache::cold, "new", "13");
  EXPECT_THAT(summary_of("journal.jsonl"), testing::ElementsAre("x=4 2.5", "x=5 2.5"));
}

TEST(Recordings, ACacheThatWasNeverClosedIsReadUpToThere) {
  for (const std::string& text : {open_cache.substr(0, open_cache.size() - 1) + "}}", open_cache,
                                  open_cache + "\r\n", open_cache + "\n\"4\": {\"x\": 4, \"ti"}) {
    replace_file(scratch() / "a.json", text);
    EXPECT_THAT(summary_of("a.json"),
                testing::ElementsAre("x=1 2.5", "x=2 compile_failed", "x=3 failed"));
  }
  replace_file(scratch() / "a.json", "{\"other\": 1}");
  EXPECT_THAT(refusal([] { summary_of("a.json"); }), HasSubstr("holds no evaluations"));
}

TEST(Recordings, AJournalIsExportedAsT4WithEachFailureAsWhatItWas) {
  Journal journal(scratch());
  int x = 0;
  for (const Status status : {Status::ok, Status::incorrect, Status::compile_failed,
                              Status::timed_out, Status::out_of_memory}) {
    journal.append(
        {"key", {"k", "user", {8}}, {{"k", {{"x", ++x}}}, status, "why", summarise({1, 2, 4})}});
  }
  journal.append({"key/predicted",
                  {"k", "user", {8}},
                  {.config = {"k", {{"x", 9}}}, .status = Status::predicted}});
  const nlohmann::json results =
      json_of("tilewright export . --format t4 -o t4.json && cat t4.json")["results"];
  std::vector<std::string> verdicts;
  for (const nlohmann::json& result : results)
    verdicts.push_back(result["invalidity"].get<std::string>() + result["correctness"].dump() +
                       std::to_string(result["measurements"].size()));
  EXPECT_THAT(verdicts, testing::ElementsAre("correct11", "correctness00", "compile00", "timeout00",
                                             "runtime00"));
  EXPECT_EQ(results[0]["times"]["runtimes"], nlohmann::json({1, 2, 4}));
  EXPECT_EQ(summary_of("t4.json").at(0), summary_of("journal.jsonl").at(0));
  expect_refused("tilewright export . --format t4 -o journal.jsonl", "another name");

  if (test_data().empty() || shell("command -v jsonschema").status != 0) return;
  EXPECT_EQ(
      shell("jsonschema --instance t4.json " + (test_data() / "schemas/T4-results.json").string())
          .status,
      0);
}

TEST(Replays, CountAFailureAsAnEvaluationAndStoreNothing) {
  replace_file(scratch() / "a.json", open_cache + "\n\"4\": {\"x\": 4, \"time\": 2},");
  const nlohmann::json run =
      json_of("tilewright tune --replay a.json --strategy exhaustive --max-evals 3 --json");
  EXPECT_EQ(run["space_size"], 4);
  EXPECT_EQ(run["evaluations"], 3);
  EXPECT_EQ(run["best"], nlohmann::json::parse(R"({"config": {"x": 1}, "time_ms": 2.5})"));
  EXPECT_EQ(run["score"], 0.8);
  EXPECT_FALSE(std::filesystem::exists(scratch() / "store"));
}

TEST(Replays, AStrategyDoesNotSeeTimesThatItHasNotAskedFor) {
  std::vector<Evaluation> recorded;
  recorded.reserve(400);
  for (int i = 0; i < 400; ++i)
    recorded.push_back({.config = {"", {{"x", i % 20}, {"y", i / 20}}},
                        .timing = summarise({1.0 + i * 37 % 101})});
  const auto path = [&] {
    std::vector<Config> configs;
    for (const Evaluation& one : Replay(recorded).run({Strategy::guided, 40}))
      configs.push_back(one.config);
    return configs;
  };
  const std::vector<Config> before = path();
  for (Evaluation& one : recorded) {
    if (std::ranges::count(before, one.config) == 0) one.timing.median_ms = 1e-3;
  }
  EXPECT_EQ(path(), before);
}

TEST(Replays, GuidedSearchMeetsItsBarOnPublicSpaces) {
  if (test_data().empty()) GTEST_SKIP() << "needs TILEWRIGHT_TEST_DATA";
  std::vector<double> scores;
  for (const auto& file : std::filesystem::directory_iterator(test_data() / "spaces")) {
    scores.push_back(json_of("tilewright tune --max-evals 50 --repeats 20 --json --replay " +
                             file.path().string())["score"]);
  }
  EXPECT_GE(std::reduce(scores.begin(), scores.end()) / scores.size(), 0.88);
}

}  // namespace
}  // namespace tilewright::test
