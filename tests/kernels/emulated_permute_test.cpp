// The permute kernels' own source, on the CPU under AddressSanitizer.
#include "emulator/emulated_kernel.hpp"
#include "kernels/operations.hpp"
#include "kernels/permute_cases.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

class EmulatedPermute : public testing::TestWithParam<std::tuple<std::string, int>> {};
INSTANTIATE_TEST_SUITE_P(, EmulatedPermute,
                         testing::Combine(testing::Values("naive", "tiled", "packed", "rows"),
                                          testing::Values(1, 2, 4, 8, 16)));

TEST_P(EmulatedPermute, IsExactOnAwkwardViewsAndStaysInBounds) {
  const MatrixOperation& operation = permute_operation();
  const Variant& variant = operation.variant(std::get<0>(GetParam()));
  const int bytes = std::get<1>(GetParam());
  const Problem problem = {"permute", std::string(dtype_of_size(bytes))};
  const auto cpu = open_cpu(describe_device(cpu_device));
  std::vector<PermuteCase> cases = awkward_permutations();
  std::ranges::copy(random_permutations(20), std::back_inserter(cases));

  for (const Config& config : configs_to_try(variant)) {
    const auto load = [&](const Variant& step, const Config& values) -> Launch {
      return [=, kernel = EmulatedKernel(operation.source(step, values, problem))](
                 const KernelParams& params, Stream&) {
        kernel.launch(step.geometry(values, params, bytes), params.bytes().data());
      };
    };
    const Launch launch =
        operation.assemble({config, PermuteParams(), problem.dtype, server_sm90(), load}, {});
    int ran = 0;
    for (const PermuteCase& one : cases) {
      HostPermutation host(one, bytes);
      const KernelParams params =
          operation.bind(host.arguments(host.in.bytes.data(), host.out.bytes.data()));
      if (!variant.applies_to(params, bytes)) continue;
      launch(params, cpu->callers_stream(nullptr));
      EXPECT_TRUE(host.is_right()) << to_string(config) << " on " << one.name();
      ++ran;
    }
    EXPECT_GE(ran, 2);
  }
}

}  // namespace
}  // namespace tilewright::test
