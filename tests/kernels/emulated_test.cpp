// The GPU kernels' own source, on the CPU under AddressSanitizer.
#include <filesystem>
#include <map>

#include "emulator/emulated_kernel.hpp"
#include "io/files.hpp"
#include "kernels/exercise.hpp"
#include "kernels/tile_cases.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class Emulated : public testing::TestWithParam<VariantCase> {};
INSTANTIATE_TEST_SUITE_P(, Emulated, testing::ValuesIn(variant_cases(true)),
                         testing::PrintToStringParamName());

/// The emulator has a twin of each file that is written in PTX.
KernelSource with_twins(KernelSource source) {
  for (auto& [name, text] : source.files) {
    const std::filesystem::path twin =
        TILEWRIGHT_SOURCE_DIR "/tests/emulator/twins" / std::filesystem::path(name).filename();
    if (std::filesystem::exists(twin)) text = read_file(twin);
  }
  return source;
}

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

}  // namespace
}  // namespace tilewright::test
