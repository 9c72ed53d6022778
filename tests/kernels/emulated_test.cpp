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
  for (const Config& config : GetParam().covering_configs(server_sm90())) {
    SCOPED_TRACE(to_string(config));
    std::map<std::array<bool, 3>, EmulatedKernel> kernels;
    exercise(*GetParam().operation, bytes, [&](HostOperands& host) {
      const Geometry geometry = variant.geometry(config, host.in_place(), bytes);
      KernelSource source = GetParam().source(config);
      Placement{.column_major = host.column_major}.specialise(source);
      const EmulatedKernel& kernel =
          kernels.try_emplace(host.column_major, source, geometry.shared_bytes).first->second;
      if (geometry.blocks > 0) kernel.launch(geometry, host.in_place());
    });
  }
}

}  // namespace
}  // namespace tilewright::test
