// What runs for a resident GEMM that nobody tuned.
#include <fmt/format.h>

#include "kernels/exercise.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "runtime/config_selector.hpp"
#include "support/own_process.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class Untuned : public testing::Test {
 protected:
  void add(const std::string& problem, const Config& config, const DeviceInfo& on) {
    const Entry entry = {.problem = parse_problem("gemm/" + problem), .config = config};
    stores.push_back({"", {StoredDevice::of(on), {entry}}});
  }
  Choice find(const std::string& problem, const DeviceInfo& on = server_sm90(),
              const Arguments* call = nullptr) const {
    return look_up(stores, gemm_operation(), parse_problem("gemm/" + problem), on, gib, {}, call);
  }
  /// On an architecture that has entries, though none that suits anything.
  Config modelled(const std::string& problem, const DeviceInfo& on = server_sm90(),
                  const Arguments* call = nullptr) {
    add(problem.substr(0, problem.find('/')) + "/7x7x7/device", tiled, on);
    return find(problem, on, call).config;
  }

  const Config tiled = {"tiled", {{"tile", 16}}};
  std::vector<NamedStore> stores;
};

TEST_F(Untuned, AnArchitectureWithNoEntryOfThatTypeGetsCublas) {
  add("f32/900x900x900/device", tiled, server_sm90());
  const Choice choice = find("f32/900x900x900/device", laptop_sm86());
  EXPECT_EQ(choice.config.variant, "cublas");
  EXPECT_EQ(choice.match, Match::fallback);
  EXPECT_THAT(choice.passed_over, HasSubstr("sm_86"));

  add("f32/64x64x64/device", tiled, laptop_sm86());
  EXPECT_NE(find("f32/900x900x900/device", laptop_sm86()).config.variant, "cublas");
  EXPECT_EQ(find("bf16/900x900x900/device", laptop_sm86()).config.variant, "cublas");
}

TEST_F(Untuned, AnotherGpuOfATunedArchitectureKeepsOurKernels) {
  DeviceInfo sibling = server_sm90();
  sibling.name = "NVIDIA H200";
  add("f32/900x900x900/device", tiled, sibling);
  const Choice choice = find("f32/900x900x900/device");
  EXPECT_NE(choice.config.variant, "cublas");
  EXPECT_EQ(choice.match, Match::other_device);
}

TEST_F(Untuned, CublasIsNotTakenForHostDataATightLimitOrOwnKernelsOnly) {
  const DeviceInfo card = laptop_sm86();
  EXPECT_EQ(find("f32/900x900x900/pinned", card).config.variant, "pipelined");
  EXPECT_NE(find("f32/900x900x900/device@1MiB", card).config.variant, "cublas");

  const Problem problem = parse_problem("gemm/f32/900x900x900/device");
  const MatrixOperation& gemm = gemm_operation();
  for (const bool own_only : {false, true}) {
    const detail::ConfigSelector selector({.own_kernels_only = own_only}, card);
    const auto variants = selector.usable_variants(gemm, problem, gemm.params(problem));
    const Choice choice = selector.choose(gemm, problem, gib, variants, gemm.arguments(problem));
    EXPECT_EQ(choice.config.variant == "cublas", !own_only);
  }
}

// The mock is an sm_80, on which cuBLAS cannot start.
TEST(UntunedCall, RunsOurKernelsWhereCublasCannotBeStarted) {
  if (!in_own_process(with_mock_cuda())) return;
  Context context({.device = 0});
  HostOperands host = {{1, 900, 4, 0}, {900, 900, 4, 0}, {1, 900, 4, 0}};
  run_in(Place::device, *open_device(describe_device(0)), host,
         [&](const Operands& x) { EXPECT_EQ(call_gemm<float>(context, x).variant, "sliced"); });
}

TEST_F(Untuned, AnExactEntryAndANearbyWinOfCublasStand) {
  add("f32/900x900x900/device", tiled, server_sm90());
  EXPECT_EQ(find("f32/900x900x900/device").config, tiled);
  const Choice beside = find("f32/901x900x900/device");
  EXPECT_NE(beside.config, tiled);
  EXPECT_THAT(beside.passed_over, HasSubstr("900x900x900"));

  add("f32/4000x4000x4000/device", {"cublas"}, server_sm90());
  EXPECT_EQ(find("f32/5000x5000x5000/device").config.variant, "cublas");
}

TEST_F(Untuned, AWinnerThatTheModelCannotFaultStands) {
  const Config two_stages = {"dmma",
                             {{"tile_m", 128}, {"tile_n", 128}, {"depth", 16}, {"stages", 2}}};
  add("f64/8192x8192x8192/device", two_stages, server_sm90());
  // 66x64 tiles are whole waves.
  const Choice choice = find("f64/8448x8192x8192/device");
  EXPECT_EQ(choice.config, two_stages);
  EXPECT_TRUE(choice.entry.has_value());
}

TEST_F(Untuned, AThinCGetsAThinTile) {
  for (const std::string dtype : {"f32", "f64", "bf16", "f16", "f32split"}) {
    for (const DeviceInfo& gpu : {laptop_sm86(), server_sm90()}) {
      // The thinnest tile of `wgmma` has a side of 64, and it too runs at the speed of memory.
      const auto is_thin = [&](const std::string& shape, const char* side) {
        const Config config = modelled(fmt::format("{}/{}x8192/device", dtype, shape), gpu);
        if (config.variant == "dot") return;  // Its tile is one element.
        EXPECT_LE(config[side], config.variant == "wgmma" ? 64 : 16)
            << dtype << ' ' << shape << " on " << gpu.name;
      };
      for (const std::string side : {"1", "5", "16"}) {
        is_thin(side + "x8192", "tile_m");
        is_thin("8192x" + side, "tile_n");
      }
    }
  }
}

TEST_F(Untuned, AMatrixTimesAVectorGetsABlockForEachRowOnlyIfItsRowsAreLongAndMany) {
  EXPECT_EQ(modelled("f64/8192x1x8192/device").variant, "dot");
  for (const std::string shape : {"1x8192x8192", "8192x1x64", "64x1x8192"})
    EXPECT_NE(modelled("f64/" + shape + "/device").variant, "dot") << shape;
}

TEST_F(Untuned, ASmallCFillsTheGpuInOneLaunchUnlessKIsVeryDeep) {
  const Config small = modelled("f32/256x256x256/device");
  EXPECT_GE(256 / small["tile_m"] * (256 / small["tile_n"]), 64);
  EXPECT_EQ(small["launches"], 1);
  EXPECT_EQ(modelled("f32/16x16x1000000/device")["launches"], 2);
}

TEST_F(Untuned, TheChoiceFollowsTheDevicesOwnFigures) {
  // 128x128 tiles of this C are one wave of 144 SMs, and a little over one of 132.
  DeviceInfo larger = server_sm90();
  larger.processors = 144;
  EXPECT_EQ(modelled("f64/1536x1536x8192/device", larger).variant, "dmma");
  EXPECT_EQ(modelled("f64/1536x1536x8192/device").variant, "dmma-tail");

  // Where doubles are slow, padding one row to a tensor core's sixteen costs too much.
  DeviceInfo consumer = laptop_sm86();
  consumer.peaks = {.bytes = 2e11, .float_flops = 6e12, .double_flops = 1e11};
  EXPECT_EQ(modelled("f64/1x8192x8192/device", consumer)["tile_m"], 1);
}

TEST_F(Untuned, ViewsThatTmaWouldNeedCopiesOfAreReadInPlace) {
  const std::string problem = "bf16/128x8192x8192/device";
  EXPECT_EQ(modelled(problem).variant, "wgmma");
  Arguments views = gemm_operation().arguments(parse_problem("gemm/bf16/48x8192x8192/device"));
  views[gemm_b].stride += 1;
  EXPECT_EQ(modelled("bf16/48x8192x8192/device", server_sm90(), &views).variant, "sliced-mma");
}

TEST_F(Untuned, SplitArithmeticKeepsItsAccuracyFromAKOf1024) {
  for (const std::string shape : {"1x1", "1x8192", "130x130", "8192x3", "1300x1300"}) {
    EXPECT_THAT(modelled("f32split/" + shape + "x1024/device").variant,
                testing::AnyOf("sliced-mma", "widened", "split"))
        << shape;
  }
  EXPECT_EQ(modelled("f32split/4097x4097x4097/device@1MiB").variant, "widened");
  // Splitting the operands of so short a k could never be repaid.
  EXPECT_THAT(modelled("f32split/2000x2000x4/device").variant, testing::StartsWith("sliced"));
}

// A library call names every variant that it could run, which is no request for a strict one.
TEST_F(Untuned, SplitArithmeticPassesOverAStrictWinnerOfAShorterK) {
  const Problem shorter = parse_problem("gemm/f32split/8192x3x1000/device");
  add("f32split/8192x3x1000/device",
      default_config(gemm_operation(), shorter, server_sm90(), {{"sliced"}}), server_sm90());
  const Choice choice =
      look_up(stores, gemm_operation(), parse_problem("gemm/f32split/8192x3x1024/device"),
              server_sm90(), gib, {"sliced", "pipelined", "widened"});
  EXPECT_EQ(choice.config.variant, "widened");
}

TEST_F(Untuned, EverySizeGetsAValidConfigurationWithinItsLimit) {
  const std::vector<Index> sides = {1, 17, 1000, 3'000'000};
  for (const DeviceInfo& device : {laptop_sm75(), laptop_sm86(), server_sm90()}) {
    for (const std::string dtype : {"f32", "f64", "bf16"}) {
      add(dtype + "/7x7x7/device", tiled, device);
      for (int i = 0; i < 64; ++i) {
        const Problem problem = {
            "gemm", dtype, {sides[i % 4], sides[i / 4 % 4], sides[i / 16]}, Place::device, mib};
        if (problem.shape[0] * problem.shape[1] > Index{1} << 32) continue;
        const Config config = look_up(stores, gemm_operation(), problem, device, gib).config;
        EXPECT_TRUE(admitted(gemm_operation().spaces(problem, device), config));
        EXPECT_LE(gemm_operation().peak_bytes(problem, config), mib) << to_string(problem);
      }
    }
  }
}

}  // namespace
}  // namespace tilewright::test
