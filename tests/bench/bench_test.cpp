#include <map>
#include <nlohmann/json.hpp>

#include "runtime/core/element_type.hpp"
#include "runtime/core/matrix.hpp"
#include "runtime/core/problem.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using nlohmann::json;

/// The rows of one case, by variant.
std::map<std::string, json> run_case(const std::string& name, const std::string& flags = "",
                                     const std::string& environment = "") {
  const Finished run = shell(
      environment + " tilewright-bench --benchmark_format=json --benchmark_min_time=0.01 --case " +
      name + " --benchmark_filter=" + name + " " + flags);
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  const json output = json::parse(run.out);
  EXPECT_TRUE(output["context"].contains("commit") && output["context"].contains("device"));
  std::map<std::string, json> rows;
  for (const json& row : output["benchmarks"]) {
    const std::string rest = row["run_name"].get<std::string>().substr(name.size() + 1);
    rows[rest.substr(0, rest.find('/'))] = row;
  }
  return rows;
}

std::string skip_reason(const json& row) {
  return row.value("skip_message", row.value("error_message", ""));
}

std::vector<std::string> measured(const std::map<std::string, json>& rows) {
  std::vector<std::string> names;
  for (const auto& [name, row] : rows) {
    if (skip_reason(row).empty() && row["real_time"] > 0) names.push_back(name);
  }
  return names;
}

using testing::UnorderedElementsAre;

TEST(Bench, WithoutAGpuOnlyTheCpuRowIsMeasuredAndTheRestSayWhy) {
  const auto rows = run_case("transpose/f32/300x200/device", "", "CUDA_VISIBLE_DEVICES=");
  EXPECT_THAT(measured(rows), UnorderedElementsAre("cpu"));
  EXPECT_THAT(skip_reason(rows.at("tuned")), HasSubstr("needs a GPU"));
  const json& cpu = rows.at("cpu");
  EXPECT_NEAR(cpu["bytes_per_second"].get<double>() * cpu["real_time"].get<double>() / 1e3, 480'000,
              1);
}

TEST(Bench, TheCpuHasALadderOfItsOwn) {
  const auto rows = run_case("gemm/f64/90x80x70/pinned@64KiB", "--device cpu");
  EXPECT_THAT(measured(rows), UnorderedElementsAre("cpu-tiled", "cpu-blas", "tuned", "link"));
  EXPECT_EQ(rows.at("tuned")["label"], "cpu-blas");
  EXPECT_GT(rows.at("tuned")["peak_bytes"], 0);
  EXPECT_LE(rows.at("tuned")["peak_bytes"], 65536);
  EXPECT_EQ(rows.at("tuned")["samples"], rows.at("link")["samples"]) << "they take turns";
}

TEST(Bench, ARowThatDoesNotFitIsSkippedAndCostsOtherRowsNothing) {
  const std::string huge = "transpose/f32/9000000x9000000/device";
  EXPECT_THAT(skip_reason(run_case(huge).at("cpu")), HasSubstr("does not fit"));
  EXPECT_THAT(measured(run_case("transpose/u8/9x9/device", "--case " + huge)),
              testing::Contains("cpu"));
}

TEST(Bench, TakesItsCasesFromAFileOfWinners) {
  shell("tilewright tune transpose --device cpu --shape 8x9 --max-evals 1 --out mine");
  EXPECT_THAT(shell("tilewright-bench --winners mine --benchmark_list_tests").out,
              testing::AllOf(HasSubstr("transpose/f32/8x9/device/cublas"),
                             testing::Not(HasSubstr("gemm"))));
}

TEST(Bench, RandomShapesFollowTheirSeedAndAreSummedUp) {
  const auto list = [](const std::string& seed) {
    return shell("tilewright-bench --benchmark_list_tests --random-transposes " + seed).out;
  };
  EXPECT_EQ(list("1"), list("1"));
  EXPECT_NE(list("1"), list("2"));

  std::vector<std::pair<double, std::string>> cases;
  for (const std::string& row : split(list("1"), '\n')) {
    if (row.find("/tuned") == std::string::npos) continue;
    const Problem problem = parse_problem(row.substr(0, row.find("/tuned")));
    cases.emplace_back(1.0 * problem.shape[0] * problem.shape[1] * element_bytes(problem.dtype),
                       to_string(problem));
  }
  ASSERT_EQ(cases.size(), 30U);
  const auto [bytes, smallest] = std::ranges::min(cases);
  EXPECT_GE(bytes, 100e6);
  EXPECT_THAT(shell("tilewright-bench --random-transposes 1 --device cpu --benchmark_min_time=0 "
                    "--benchmark_filter=" +
                    smallest)
                  .err,
              HasSubstr("over 1 of 30 shapes: geometric mean"));
}

TEST(Bench, HalfOfEachTypesRandomProductsHaveRoundSides) {
  std::map<std::string, std::array<int, 2>> counts;
  std::map<std::string, std::vector<Index>> later_sides;
  for (const std::string& row :
       split(shell("tilewright-bench --benchmark_list_tests --random-gemms 1").out, '\n')) {
    if (row.find("/tuned") == std::string::npos) continue;
    const Problem problem = parse_problem(row.substr(0, row.find("/tuned")));
    if (counts[problem.dtype][0] + counts[problem.dtype][1] == 20) {
      std::ranges::copy(problem.shape, std::back_inserter(later_sides[problem.dtype]));
      continue;
    }
    EXPECT_THAT(problem.shape,
                testing::Each(testing::AllOf(testing::Ge(512), testing::Le(12'000))));
    ++counts[problem.dtype]
            [(problem.shape[0] | problem.shape[1] | problem.shape[2]) % 64 == 0 ? 0 : 1];
  }
  EXPECT_EQ(counts.size(), 5U);
  EXPECT_THAT(counts, testing::Each(testing::Pair(testing::_, testing::ElementsAre(10, 10))));

  // The third set has about half of its sides under 128, the geometric middle of its range.
  EXPECT_THAT(later_sides,
              testing::ElementsAre(testing::Key("bf16"), testing::Key("f32"), testing::Key("f64")));
  for (const auto& [dtype, sides] : later_sides) {
    EXPECT_EQ(sides.size(), 90U);
    EXPECT_THAT(sides, testing::Each(testing::AllOf(testing::Ge(1), testing::Le(16'384))));
    EXPECT_NEAR(std::ranges::count_if(sides, [](Index side) { return side < 128; }), 45, 15);
  }
}

TEST(Bench, BadInputIsOneLine) {
  for (const std::string flags :
       {"--case transpose/f32", "--case fft/f32/8/device", "--fast", "--random-transposes x"}) {
    const Finished run = shell("tilewright-bench " + flags);
    EXPECT_EQ(run.status, 2);
    EXPECT_EQ(std::ranges::count(run.err, '\n'), 1) << run.err;
  }
}

class GpuBench : public Gpu {};

TEST_F(GpuBench, HasEveryRungAndPeer) {
  for (const std::string dtype : {"f32", "f64", "c128"}) {
    const auto rows = run_case("transpose/" + dtype + "/300x200/device");
    EXPECT_THAT(measured(rows),
                testing::IsSupersetOf({"naive", "coalesced", "shared", "padded", "ordered", "wide",
                                       "unzip", "tuned", "copy", "cublas", "cpu"}));
    EXPECT_GT(rows.at("tuned")["host_us"], 0);
  }
  EXPECT_THAT(measured(run_case("transpose-inplace/u8/300x300/device")),
              UnorderedElementsAre("diagonal", "tuned", "copy", "cpu"));
  EXPECT_THAT(measured(run_case("transpose-inplace/u8/300x200/device")),
              UnorderedElementsAre("slabs", "tuned", "copy", "cpu"));
  EXPECT_THAT(measured(run_case("gemm/f64/300x200x100/device")),
              testing::IsSupersetOf({"naive", "tiled", "registers", "tuned", "cublas", "cpu"}));
  EXPECT_THAT(measured(run_case("gemm/f16/300x200x100/device")),
              testing::IsSupersetOf({"tiled", "tuned", "cublas", "cpu"}));
  EXPECT_LT(run_case("gemm/f32split/300x200x100/device").at("errors")["signed"], 1e-6);
  EXPECT_THAT(
      measured(run_case("gemm/f32/600x500x400/pageable@1MiB")),
      testing::IsSupersetOf({"naive", "tiled", "registers", "tuned", "link", "cublasxt", "cpu"}));
}

TEST_F(GpuBench, HasTheRowsOfHostData) {
  EXPECT_THAT(measured(run_case("map/f32/100000/pinned@1MiB")),
              UnorderedElementsAre("elementwise", "tuned", "link"));
  EXPECT_THAT(measured(run_case("transpose/f32/600x500/pinned@1MiB")),
              testing::IsSupersetOf({"direct", "paced", "padded", "tuned", "link", "cpu"}));
}

}  // namespace
}  // namespace tilewright::test
