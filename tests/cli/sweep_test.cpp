#include <nlohmann/json.hpp>

#include "io/files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;

/// One key of each problem that `tune` would take on.
json planned(const std::string& arguments, const std::string& key) {
  const json plan = json_of("tilewright tune --device cpu --dry-run --json " + arguments);
  json values;
  for (const json& problem : plan["problems"]) values.push_back(problem[key]);
  return values;
}

TEST(Sweeps, ListsOfShapesTypesAndLimitsAreMultipliedOutWithoutRepeats) {
  EXPECT_EQ(planned("transpose --shape 64..128 --shape 64,64 --shape 9,7", "shape"),
            json::parse("[[64, 64], [128, 128], [9, 7]]"));
  EXPECT_EQ(planned("transpose --shape '64;99' --dtype u8,f64 --memory-limit 1m,2m", "op").size(),
            8U);
  EXPECT_EQ(planned(TILEWRIGHT_SOURCE_DIR "/examples/saxpy.json --shape 1000,2000..4000", "shape"),
            json::parse("[[1000], [2000], [4000]]"));
  expect_refused("tilewright best transpose --shape 64..128", "only `tune` takes several");
}

class SweepFiles : public EachDeviceCommand {};
TILEWRIGHT_ON_EACH_DEVICE(SweepFiles);

TEST_P(SweepFiles, EachEntryIsTunedWithItsOwnFlagsOverTheFiles) {
  replace_file(scratch() / "sweep.json", R"({"max_evals": 2, "sweep": [
      {"op": "transpose", "shape": ["40x30", 50], "max-evals": 1},
      {"op": "gemm", "shape": [30, 20, 10], "dtype": "f64", "cache": "warm"},
      {"op": "transpose", "shape": 300, "memory_limit": "64KiB", "set": {"streams": [2], "chunk": 16}}]})");
  const json tuned = json_of(tilewright("tune sweep.json --json --out mine"))["problems"];
  std::vector<int> evaluations;
  for (const json& problem : tuned) evaluations.push_back(problem["evaluations"]);
  ASSERT_THAT(evaluations, ElementsAre(1, 1, 2, testing::Le(2)));

  const json stored = json_of("tilewright export mine")["entries"];
  EXPECT_EQ(stored[1]["shape"], json({50, 50}));
  EXPECT_EQ(stored[2]["shape"], json({30, 20, 10}));
  EXPECT_EQ(stored[2]["timing"], "warm-cache");
  EXPECT_EQ(stored[3]["timing"], "cold-cache");
  EXPECT_EQ(stored[3]["config"]["chunk"], 16);
}

TEST(Sweeps, TheCommandLineOverridesTheFile) {
  replace_file(scratch() / "s.json",
               R"({"sweep": [{"op": "transpose", "shape": 64, "max_evals": 3}]})");
  EXPECT_EQ(planned("s.json --max-evals 1", "planned"), json({1}));
  EXPECT_EQ(planned("s.json --shape 5x6", "shape"), json::parse("[[5, 6]]"));
}

TEST(Sweeps, AFileFromWindowsWithCommentsFindsItsKernelFromAnyFolder) {
  replace_file(
      scratch() / "team/s.json",
      "\xEF\xBB\xBF// Ours.\r\n{\"sweep\": [{\"op\": \"saxpy.json\", \"shape\": \"8..16\"}]}\r\n");
  shell("cp " TILEWRIGHT_SOURCE_DIR "/examples/saxpy.json team");
  EXPECT_EQ(planned("team/s.json", "op"), json({"saxpy", "saxpy"}));
}

TEST(Sweeps, ABadEntryIsNamedBeforeAnythingIsTuned) {
  for (const auto& [entry, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"op": "transpose", "shapes": 8})", "there is no key \"shapes\": use op, shape,"},
           {R"({"shape": 8})", "it has no \"op\""},
           {R"("gemm")", "it must be an object"},
           {R"({"op": "gemm", "dtype": "u8"})", "gemm has no type 'u8'"},
           {R"({"op": "gemm", "shape": []})", "\"shape\" is empty"},
           {R"({"op": ["gemm"]})", "\"op\" cannot hold this array"},
           {R"({"op": "transpose", "shape": 8, "cache": "warm"})",
            "transpose/f32/8x8/device is timed both"},
           {R"({"op": "s.json"})", "s.json"}}) {
    replace_file(scratch() / "s.json",
                 R"({"sweep": [{"op": "transpose", "shape": 8}, )" + entry + "]}");
    expect_refused("tilewright tune s.json", "s.json, entry 2: " + cause);
  }
  replace_file(scratch() / "s.json", R"({"sweep": []})");
  expect_refused("tilewright tune s.json", "nor a sweep file");
  EXPECT_FALSE(std::filesystem::exists(scratch() / "store"));
}

}  // namespace
}  // namespace tilewright::test
