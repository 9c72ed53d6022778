#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "support/support.hpp"
#include "tuner/journal.hpp"

namespace tilewright::test {
namespace {

const std::string tune =
    "tilewright tune transpose --device cpu --variant cpu-blocked --out mine --json";

TEST(Resuming, AfterAKillAtAnyMomentTheSameCommandKeepsAllThatWasJournalled) {
  const std::string command = tune + " --shape 1500 --set tile=8,12,16,24,32,48,64,96";
  std::size_t partial_runs = 0;
  for (double delay = 0.01; partial_runs < 3; delay *= 1.3) {
    shell("rm -rf mine");
    if (shell(fmt::format("timeout -s KILL {} {}", delay, command)).status != 137) break;
    const std::string journal = shell("cat mine/journal.jsonl").out;
    const auto kept = std::ranges::count_if(parse_journal(journal), &JournalLine::of_search);
    const nlohmann::json resumed = json_of(command);
    EXPECT_EQ(resumed["reused"], kept);
    EXPECT_EQ(resumed["evaluations"], 8);
    EXPECT_EQ(json_of("tilewright export mine")["entries"].size(), 1U);
    partial_runs += kept > 0 ? 1 : 0;
  }
  EXPECT_GT(partial_runs, 0U);
}

TEST(Resuming, RunsThatWriteOneFolderAtOnceLoseNothing) {
  shell("for side in 40 50 60 70; do " + tune + " --shape $side & done; wait");
  EXPECT_EQ(json_of("tilewright export mine")["entries"].size(), 4U);
  EXPECT_EQ(json_of("tilewright export mine --format t4")["results"].size(), 16U);
  expect_refused("tilewright tune --replay mine/journal.jsonl", "transpose/f32/50x50/device");
  EXPECT_EQ(
      json_of(
          "tilewright tune transpose --shape 50 --replay mine/journal.jsonl --json")["space_size"],
      4);
}

}  // namespace
}  // namespace tilewright::test
