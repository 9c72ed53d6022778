// The GPU kernels' own source, on the CPU under AddressSanitizer.
#include <map>

#include "emulator/emulated_kernel.hpp"
#include "kernels/exercise.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class Emulated : public testing::TestWithParam<VariantCase> {};
INSTANTIATE_TEST_SUITE_P(, Emulated, testing::ValuesIn(variant_cases(true)),
                         testing::PrintToStringParamName());

TEST_P(Emulated, IsExactOnAwkwardShapesAndStaysInBounds) {
  const Variant& variant = *GetParam().variant;
  const int bytes = GetParam().bytes();
  const auto cpu = open_cpu(describe_device(cpu_device));
  std::map<std::pair<std::string, std::map<std::string, std::string>>, EmulatedKernel> kernels;
  const auto load = [&](const Variant& step, const Config& config, const KernelSource& source) {
    const auto known = kernels.try_emplace({source.name, source.macros}, source).first;
    return [=, geometry_of = step.geometry](const Operands& operands, Stream&) {
      const Geometry geometry = geometry_of(config, operands, bytes);
      if (geometry.blocks > 0) known->second.launch(geometry, operands);
    };
  };
  const auto load_step = [&](const Variant& step, const Config& config) {
    return load(step, config, step.source(config, bytes));
  };

  for (const Config& config : GetParam().covering_configs(server_sm90())) {
    SCOPED_TRACE(to_string(config));
    exercise(GetParam(), [&](HostOperands& host) {
      const Operands operands = host.in_place();
      Stream& stream = cpu->callers_stream(nullptr);
      if (variant.assemble != nullptr) {
        std::vector<std::byte> scratch(variant.scratch_bytes(config, operands, bytes));
        variant.assemble({config, operands, bytes, scratch.data(), load_step})(operands, stream);
        return;
      }
      KernelSource source = GetParam().source(config);
      Placement{.column_major = host.column_major}.specialise(source);
      load(variant, config, source)(operands, stream);
    });
  }
}

}  // namespace
}  // namespace tilewright::test
