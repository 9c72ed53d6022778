// The GPU kernels' own source, on the CPU under AddressSanitizer.
#include <map>

#include "emulator/emulated_kernel.hpp"
#include "emulator/twins.hpp"
#include "kernels/exercise.hpp"
#include "kernels/split_inputs.hpp"
#include "kernels/tile_cases.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class Emulated : public testing::TestWithParam<VariantCase> {};
INSTANTIATE_TEST_SUITE_P(, Emulated, testing::ValuesIn(variant_cases(true)),
                         testing::PrintToStringParamName());

/// Runs configurations of one variant as an Executable would, and compiles each kernel once.
class Emulator {
 public:
  explicit Emulator(VariantCase tested) : tested_(std::move(tested)) {}

  void run(const Config& config, HostOperands& host, const DeviceInfo& device) {
    const Variant& variant = *tested_.variant;
    const int bytes = tested_.bytes();
    const auto load = [&](const Variant& step, const Config& values) -> Launch {
      KernelSource source = tested_.operation->source(step, values, tested_.problem());
      tested_.operation->specialise(source, host.placement());
      const auto known =
          kernels_.try_emplace({source.name, source.macros}, with_twins(source)).first;
      return [=, geometry_of = step.geometry](const KernelParams& params, Stream&) {
        const Geometry geometry = geometry_of(values, params, bytes);
        if (geometry.blocks > 0) known->second.launch(geometry, params.bytes().data());
      };
    };
    Arguments arguments = tested_.arguments(host.in_place());
    std::vector<std::byte> scratch(
        variant.scratch_for(config, tested_.operation->bind(arguments), bytes).within(gib));
    arguments.scratch = row_of_bytes(scratch.data(), scratch.size());
    const KernelParams whole = tested_.operation->bind(arguments);
    const Launch launch = variant.assemble == nullptr
                              ? load(variant, config)
                              : variant.assemble({config, whole, tested_.dtype, device, load});
    launch(whole, cpu_->callers_stream(nullptr));
  }

 private:
  VariantCase tested_;
  std::unique_ptr<Device> cpu_ = open_cpu(describe_device(cpu_device));
  std::map<std::pair<std::string, std::map<std::string, std::string>>, EmulatedKernel> kernels_;
};

TEST_P(Emulated, IsExactOnAwkwardShapesAndStaysInBounds) {
  const VariantCase& tested = GetParam();
  const Variant& variant = *tested.variant;
  if (variant.is_vendor_library() || variant.name == "wgmma" || variant.name == "split")
    GTEST_SKIP() << "it is not portable";
  Emulator emulator(tested);
  for (const Config& config : tested.covering_configs(server_sm90())) {
    SCOPED_TRACE(to_string(config));
    exercise(tested, [&](HostOperands& host) { emulator.run(config, host, server_sm90()); });
  }
}

class EmulatedEdges : public testing::TestWithParam<TileCase> {};
INSTANTIATE_TEST_SUITE_P(, EmulatedEdges, testing::ValuesIn(tile_cases()),
                         testing::PrintToStringParamName());

TEST_P(EmulatedEdges, AreExactAtEveryAlignment) {
  Emulator emulator(GetParam().tested());
  GetParam().exercise(
      [&](HostOperands& host) { emulator.run(GetParam().config, host, with_three_sms()); });
}

TEST(EmulatedSplitK, RoundsSumsInF64OnlyOnce) {
  constexpr Index side = 9;
  constexpr Index k = 1024;
  HostOperands x = {
      whole_operand(true, side, k, 100), whole_operand(false, side, k, 100), {side, side, 4, 0}};
  x.a.at<float>(1, 1) = INFINITY;  // It has no remainder.
  for (const Config& config :
       {Config{"widened", {{"tile_m", 64}, {"tile_n", 64}, {"depth", 16}, {"stages", 3}}},
        Config{"sliced-mma", {{"tile_m", 16}, {"tile_n", 16}, {"launches", 2}}}}) {
    std::ranges::fill(x.c.bytes, 0);
    Emulator(TileCase{"f32split", config}.tested()).run(config, x, server_sm90());
    for (Index i = 0; i < side * side; ++i) {
      double exact = 0;
      for (Index j = 0; j < k; ++j)
        exact += double{x.a.at<float>(i / side, j)} * x.b.at<float>(j, i % side);
      ASSERT_EQ(x.c.at<float>(i / side, i % side), static_cast<float>(exact)) << config.variant;
    }
  }
}

}  // namespace
}  // namespace tilewright::test
