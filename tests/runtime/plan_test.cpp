// Seeded properties of every operation's plans, run through the real pipeline.
#include "kernels/exercise.hpp"
#include "runtime/streaming/cost_model.hpp"
#include "runtime/streaming/pcie_transport.hpp"
#include "runtime/tracked_device.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

/// Stands in for a map's kernel: each byte out is a byte in, plus the element's index.
void map_on_host(const Operands& x, Index first) {
  for (Index i = 0; i < elements(x.c); ++i) {
    const Index row = i / x.c.cols;
    *address_of<unsigned char>(x.c, row, i % x.c.cols) =
        *address_of<unsigned char>(x.a, row, 3 * (i % x.c.cols)) + first + row;
  }
}

class Plans : public testing::TestWithParam<std::string> {
 protected:
  Index between(double least, double most) {
    return static_cast<Index>(
        std::exp(std::uniform_real_distribution(std::log(least), std::log(most + 1))(random)));
  }

  Config config_with(Index streams, Index chunk) const {
    const char* variant = is_map ? "elementwise" : is_gemm ? "cpu-tiled" : "cpu-naive";
    return {variant, {{"tile", 32}, {"streams", streams}, {"chunk", chunk}}};
  }

  /// With operands of random strides and orders, some of which need not move. Gives the streams
  /// used.
  int check(const Problem& problem, const Config& config, bool all_move = false) {
    SCOPED_TRACE(to_string(problem) + " " + to_string(config));
    const int bytes = operation.bytes_of(problem.dtype);
    const Operands shapes = operands_of(operation.arguments(problem));
    const auto made = [&](const Matrix& shape) {
      HostMatrix matrix(shape.rows, shape.cols, bytes, is_map ? 0 : between(1, 4) - 1);
      if (is_gemm) matrix.fill_whole_numbers<double>(random());
      return matrix;
    };
    HostOperands x = {made(shapes.a), made(shapes.b), made(shapes.c), 2,
                      is_gemm ? random() % 2 * 3.0 : 0};
    const HostMatrix expected = reference(x);
    if (is_gemm) x.store_transposed(random() % 2 == 0, random() % 2 == 0);
    const Arguments arguments = arguments_of(operation, problem.dtype, x.in_place());
    Placement placement = x.placement();
    for (int i = 0; i < arguments.size(); ++i) {
      placement.access[i] =
          !all_move && !in_place && random() % 4 == 0 ? Access::resident : Access::copied;
    }

    const std::unique_ptr<Plan> plan = operation.plan(problem, config, placement);
    TrackedDevice device(described, bytes, plan->peak_bytes(), x.c.bytes.data(), x.c.bytes.size());
    const LaunchStep launch = [&](const Arguments& step, Stream& stream) {
      const Operands tiles = operands_of(step);
      device.touch(stream, {tiles.a, tiles.b, tiles.c});
      is_map ? map_on_host(tiles, step.output().first_row)
             : operation.variant(config.variant).run_on_host(config, operation.bind(step), bytes);
    };
    Meter meter(device);
    PcieTransport transport(*plan, placement.access, device, meter);
    Pipeline(*plan, device.arena(), launch, device, meter).run(arguments, transport);

    EXPECT_TRUE(is_gemm ? same_numbers<double>(x.c, expected) : x.c.bytes == expected.bytes);
    const bool output_moves = placement.access[arguments.output_index()] != Access::resident;
    EXPECT_EQ(std::ranges::count(device.output.downloads, 1),
              output_moves ? elements(shapes.c) : 0);
    EXPECT_LE(std::ranges::max(device.output.downloads), 1);
    EXPECT_LE(plan->peak_bytes(), *problem.memory_limit);
    EXPECT_EQ(device.races, 0);
    EXPECT_EQ(device.moved, plan->traffic(x.beta != 0).bytes());
    EXPECT_GE(device.moved, plan->traffic(x.beta != 0).least_bytes);
    return device.streams;
  }

  HostMatrix reference(HostOperands x) const {
    if (is_gemm) return multiplied_into<double>(x.c, x.a, x.b, x.alpha, x.beta);
    if (!is_map) return transposed_into(x.c, in_place ? x.c : x.a);
    map_on_host(x.in_place(), 0);
    return x.c;
  }

  const MatrixOperation& operation = find_matrix_operation(GetParam());
  const bool is_gemm = GetParam() == "gemm";
  const bool is_map = GetParam() == "map";
  const bool in_place = GetParam() == "transpose-inplace";
  DeviceInfo described;
  std::mt19937_64 random{2024};
};
INSTANTIATE_TEST_SUITE_P(, Plans, testing::Values("transpose", "transpose-inplace", "gemm", "map"));

TEST_P(Plans, WriteEachElementOnceStayWithinTheLimitAndOrderEveryUseOfASlot) {
  int planned = 0;
  for (int trial = 0; trial < 600 && !HasFailure(); ++trial) {
    const std::vector<std::string>& dtypes = operation.description().dtypes;
    Problem problem = {GetParam(),
                       is_gemm ? "f64" : dtypes[random() % dtypes.size()],
                       {between(1, 200), between(1, 200)},
                       Place::pinned,
                       between(1000, 300'000)};
    if (is_gemm) problem.shape.push_back(between(1, 100) - 1);
    if (is_map) problem.shape = {between(1, 20'000)};
    if (in_place) problem.shape[1] = problem.shape[0];
    const Config config = config_with(between(1, 16), between(4, 64));
    if (operation.peak_bytes(problem, config) > *problem.memory_limit) continue;
    ++planned;
    check(problem, config);
  }
  EXPECT_GT(planned, 300);
}

TEST_P(Plans, HoldAsWellWhenLargeTilesGetAStreamForEachDirection) {
  Problem problem = {GetParam(), is_map ? "f32" : "f64", {1300, 1300}, Place::pinned, 24 * mib};
  if (is_gemm) problem = {"gemm", "f64", {900, 1500, 8}, Place::pinned, 6 * mib};
  if (is_map) problem.shape = {700'000};
  const Config config = config_with(2, is_map ? 2048 : is_gemm ? 256 : 512);
  EXPECT_EQ(check(problem, config, true), 4);
  described = server_sm90();  // Where transposes launch on one stream.
  EXPECT_EQ(check(problem, config, true), is_map || is_gemm ? 4 : 3);
}

TEST_P(Plans, TheLeastLimitThatAnErrorNamesIsTheLeastThatWorks) {
  Problem problem = operation.complete({GetParam(), "f32", {5000}, Place::pageable}, {});
  for (const Selection& selection :
       {Selection{}, Selection{{}, {{"streams", {16}}}}, Selection{{}, {{"chunk", {512}}}}}) {
    problem.memory_limit = 100;
    const std::string message =
        refusal([&] { candidates(operation, problem, server_sm90(), selection); });
    problem.memory_limit = parse_bytes(message.substr(message.rfind(' ')));
    EXPECT_FALSE(candidates(operation, problem, server_sm90(), selection).empty());
    --*problem.memory_limit;
    EXPECT_THROW(candidates(operation, problem, server_sm90(), selection), InputError);
  }
}

TEST_P(Plans, ASmallProblemTakesLittleOfALargeLimit) {
  const Problem problem =
      operation.complete({GetParam(), "f32", {100}, Place::pinned, 64 * gib}, {});
  for (const Config& config : candidates(operation, problem, server_sm90())) {
    EXPECT_LT(operation.peak_bytes(problem, config), 256 * kib) << to_string(config);
  }
}

TEST(TransposePlans, ATileThatOnlyGoesUpIsWideAndHasOneSlot) {
  const auto plan = [](const std::string& variant, const std::string& shape) {
    return transpose_operation().plan(parse_problem("transpose/f32/" + shape + "/pinned"),
                                      {variant, {{"streams", 2}, {"chunk", 1024}}});
  };
  EXPECT_THAT(plan("padded", "5000x5000")->describe(), HasSubstr("of 1024x1024"));
  EXPECT_EQ(plan("padded", "5000x5000")->peak_bytes(), 16 * mib);
  EXPECT_THAT(plan("paced", "5000x5000")->describe(), HasSubstr("of 256x4096"));
  EXPECT_EQ(plan("paced", "5000x5000")->peak_bytes(), 8 * mib);
  EXPECT_FALSE(plan("paced", "5000x5000")->launches_are_brief());
  EXPECT_THAT(plan("paced", "50000x512")->describe(), HasSubstr("of 2048x512"));
}

std::unique_ptr<Plan> gemm_plan(const std::string& problem, Index streams = 2) {
  return gemm_operation().plan(parse_problem("gemm/f32/" + problem),
                               {"tiled", {{"streams", streams}, {"chunk", 256}}});
}

TEST(GemmPlans, KeepTheOperandThatMakesTheFewestBytesMove) {
  EXPECT_THAT(gemm_plan("32768x32768x32768/pinned@256MiB")->describe(), HasSubstr("C stays"));
  for (const auto& [shape, kept] :
       {std::pair{"4096x1000000x4096", "A stays"}, {"1000000x4096x4096", "B stays"}}) {
    const std::unique_ptr<Plan> plan = gemm_plan(shape + std::string("/pinned@128MiB"));
    EXPECT_THAT(plan->describe(), HasSubstr(kept));
    EXPECT_EQ(plan->traffic(false).bytes(),
              4 * (4096.0 * 4096 + 2 * 4096e6));  // Each of them once.
  }
}

TEST(GemmPlans, OfAThinnerProductFitWhereTheWiderOneDoes) {
  for (const char* dtype : {"f32", "f32split", "f64", "f16"}) {
    const auto least_peak = [&](Index rows, Index cols) {
      const Problem problem = {"gemm", dtype, {rows, cols, 1000}, Place::pinned, 1};
      return gemm_operation().peak_bytes(problem, {"tiled", {{"streams", 1}, {"chunk", 4}}});
    };
    for (Index side = 1; side < 20; ++side) {
      EXPECT_LE(least_peak(1, side), least_peak(1, 65)) << dtype << " " << side;
      EXPECT_LE(least_peak(side, side), least_peak(65, 65)) << dtype << " " << side;
    }
  }
}

TEST(GemmPlans, CountSumsAndScratchAgainstTheLimit) {
  const auto block = [](const std::string& dtype, const std::string& variant) {
    const Problem problem = parse_problem("gemm/" + dtype + "/32768x32768x32768/pinned@256MiB");
    const auto plan = gemm_operation().plan(
        problem, default_config(gemm_operation(), problem, server_sm90(), {{variant}}));
    EXPECT_LE(plan->peak_bytes(), 256 * mib);
    const Operands tiles = operands_of(plan->tile_shapes());
    return std::tuple(plan->peak_bytes(), elements(tiles.c), elements(tiles.a) + elements(tiles.b));
  };
  const auto [peak, c, panels] = block("bf16", "wgmma");
  EXPECT_GE(peak, (2 + 4) * c + 2 * 2 * panels);
  const auto [split_peak, split_c, split_panels] = block("f32split", "split");
  EXPECT_GE(split_peak, 4 * split_c + (2 * 4 + 4) * split_panels);
}

TEST(CostModel, AddsTheStagesOnOneStreamAndTakesTheSlowestOnSeveral) {
  Probe probe = {.loads = {}, .seconds = 0};
  probe.loads[Stage::upload] = {1, 1e9};
  probe.loads[Stage::compute] = {1, 1e9};
  probe.loads[Stage::download] = {2, 1e9};
  const auto predicted = [&](Index streams) {
    const Config config = {"padded", {{"streams", streams}, {"chunk", 1000}}};
    return predict_seconds(
        *transpose_operation().plan(parse_problem("transpose/f32/50000x20000/pinned"), config), 1e9,
        probe);
  };
  EXPECT_DOUBLE_EQ(predicted(1), 4 + 1 + 8);
  EXPECT_DOUBLE_EQ(predicted(4), 8);
  probe.seconds = 20;  // No stage accounts for it, as with tiny tiles.
  EXPECT_DOUBLE_EQ(predicted(4), 20);
}

}  // namespace
}  // namespace tilewright::test
