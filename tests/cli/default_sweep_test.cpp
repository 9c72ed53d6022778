#include "cli/default_sweep.hpp"

#include <map>
#include <set>

#include "kernels/operations.hpp"
#include "support/support.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright::test {
namespace {

const Machine server = {server_sm90(), 79 * gib, 120 * gib, 70e9, 60e12, 30e12};
const Machine small_turing = {laptop_sm75(), 3 * gib, 4 * gib, 10e9, 2.5e12, 0.08e12};
const Machine busy_ampere = {laptop_sm86(), 200 * mib, gib, 20e9, 5e12, 0.08e12};
const Machine two_cores = {
    {.processors = 2, .l2_bytes = 2 * mib}, 2 * gib, 2 * gib, 15e9, 0.06e12, 0.03e12};

class DefaultSweep : public testing::TestWithParam<const Machine*> {};
INSTANTIATE_TEST_SUITE_P(, DefaultSweep,
                         testing::Values(&server, &small_turing, &busy_ampere, &two_cores),
                         [](const auto& test) { return test.param->device.architecture(); });

std::size_t operand_bytes(const Problem& problem) {
  return find_matrix_operation(problem.op).resident_bytes(problem);
}

TEST_P(DefaultSweep, CoversEachLadderOverThreeTilesEveryStreamCountAndThreeLimits) {
  const DeviceInfo& device = GetParam()->device;
  std::map<std::string, std::set<std::int64_t>> tiles;
  std::set<std::int64_t> streams;
  std::set<std::size_t> limits;
  for (const Problem& problem : default_sweep(*GetParam())) {
    if (problem.streamed()) limits.insert(*problem.memory_limit);
    for (const Config& config : candidates(find_matrix_operation(problem.op), problem, device)) {
      if (problem.streamed()) streams.insert(config["streams"]);
      const auto side = [&](const char* name) {
        return config.values.contains(name) ? config[name] : 1;
      };
      tiles[problem.op + " " + config.variant].insert(
          side("tile") * side("tile_m") * side("tile_n") * side("tile_rows") * side("tile_cols"));
    }
  }
  const std::set<std::string> for_other_problems = {
      "realigned", "packed",  "unzip",  "zip",        "slabs",          "cpu-slabs", "mma", "wgmma",
      "split",     "widened", "sliced", "sliced-mma", "pipelined-tail", "dmma-tail", "dot"};
  for (const MatrixOperation* operation : matrix_operations()) {
    if (operation == &solve_operation()) continue;    // It is tuned for a user's matrix.
    if (operation == &permute_operation()) continue;  // Its tiles follow from each shape.
    for (const Variant& variant : operation->description().variants) {
      if (!variant.runs_on(device) || variant.is_vendor_library() || operation == &map_operation())
        continue;
      if (for_other_problems.contains(variant.name)) continue;
      if (variant.name == "paced") {  // Its pace is set by its blocks, and its tile stays.
        EXPECT_EQ(tiles["transpose paced"].size(), 1U);
        continue;
      }
      // The widest tiles of `direct` and `mirror` do not fit sm_75.
      EXPECT_GE(tiles[operation->name() + " " + variant.name].size(),
                variant.reaches_host() || variant.name == "mirror" ? 2U : 3U)
          << variant.name;
    }
  }
  EXPECT_THAT(streams, testing::ElementsAre(1, 2, 4, 8));
  EXPECT_GE(limits.size(), 3U);
  EXPECT_EQ(*limits.begin(), 1'048'576U);
}

TEST_P(DefaultSweep, ProblemsFitTheMachineButOverflowItsCacheAndTheirLimits) {
  const Machine& machine = *GetParam();
  for (const Problem& problem : default_sweep(machine)) {
    SCOPED_TRACE(to_string(problem));
    const double one_matrix =
        1.0 * problem.shape[0] * problem.shape[1] * element_bytes(problem.dtype);
    if (problem.streamed()) {
      EXPECT_GE(problem.op == "gemm" ? operand_bytes(problem) : one_matrix,
                4.0 * *problem.memory_limit);
      EXPECT_LT(operand_bytes(problem), machine.free_host_bytes / 2);
      EXPECT_LT(*problem.memory_limit, machine.free_device_bytes);
    } else {
      EXPECT_LT(operand_bytes(problem), machine.free_device_bytes);
      EXPECT_TRUE(problem.op == "gemm" || one_matrix >= 4.0 * machine.device.l2_bytes);
    }
  }
}

TEST(HostDataSearch, LeavesOutWhatCannotPayAtASmallSize) {
  const auto tries = [](const std::string& text, const std::string& choice) {
    const Problem problem = parse_problem(text);
    return std::ranges::any_of(
        candidates(find_matrix_operation(problem.op), problem, server_sm90()),
        [&](const Config& config) { return to_string(config).find(choice) != std::string::npos; });
  };
  EXPECT_FALSE(tries("gemm/f32/4096x4096x4096/pinned@32MiB", "gather=1"));
  EXPECT_TRUE(tries("gemm/f32/4096x4096x8192/pinned@32MiB", "gather=1"));
  EXPECT_FALSE(tries("transpose/f32/9000x9000/pinned@1MiB", "paced"));
  EXPECT_TRUE(tries("transpose/f32/9000x9000/pinned@2MiB", "paced"));
}

TEST(ShippedSweeps, NameOnlyWhatTheirGpuCanRun) {
  const auto texts = [](const Json& entry, const char* key, const Json& otherwise) {
    const Json value = entry.value(key, otherwise);
    std::vector<std::string> all;
    for (const Json& one : value.is_array() ? value : Json::array({value}))
      all.push_back(one.is_string() ? one.get<std::string>() : one.dump());
    return all;
  };
  for (const std::string name : {"transposes", "streaming", "gemm"}) {
    const Json file = read_typed_json(TILEWRIGHT_SOURCE_DIR "/scripts/" + name + ".json");
    for (const Json& entry : file.at("sweep")) {
      const MatrixOperation& operation = find_matrix_operation(entry.at("op").get<std::string>());
      Selection selection = {texts(entry, "variant", Json::array())};
      for (const std::string& values : texts(entry, "set", Json::array())) selection.set(values);
      Problem problem = {operation.name()};
      if (entry.contains("memory_limit")) {
        problem.data = parse_place(entry.value("data", "pinned"));
        problem.memory_limit = parse_bytes(entry.value("memory_limit", ""));
      }
      for (const std::string& shape : texts(entry, "shape", {})) {
        for (const std::string& dtype : texts(entry, "dtype", "f32")) {
          problem.shape = parse_shape(shape);
          problem.dtype = dtype;
          EXPECT_NO_THROW(candidates(operation, operation.complete(problem, server_sm90()),
                                     server_sm90(), selection))
              << entry;
        }
      }
    }
  }
}

TEST(DefaultSweepSize, FollowsMeasuredSpeed) {
  const auto f64_side = [](const Machine& machine) {
    const std::vector<Problem> sweep = default_sweep(machine);
    return std::ranges::find_if(
               sweep, [](const Problem& one) { return one.op == "gemm" && one.dtype == "f64"; })
        ->shape[0];
  };
  EXPECT_EQ(f64_side(server), 4096);
  EXPECT_EQ(f64_side(small_turing), 512);
}

}  // namespace
}  // namespace tilewright::test
