// The spot check of split arithmetic, on the CPU. The emulator's tensor cores round where a GPU's
// truncate, which makes their errors about as large.
#include <bit>

#include "emulator/emulated_kernel.hpp"
#include "emulator/twins.hpp"
#include "kernels/gemm/detail/hopper/split_rule.cuh"
#include "kernels/operations.hpp"
#include "kernels/split_inputs.hpp"
#include "runtime/core/matrix.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

EmulatedKernel spot_check_kernel(bool transposed) {
  const MatrixOperation& gemm = gemm_operation();
  Variant alone = gemm.variant("split");
  alone.file = "kernels/gemm/detail/hopper/spot_check.cuh";
  alone.kernel = "checked";
  alone.parameters.clear();
  KernelSource source = gemm.source(alone, {}, parse_problem("gemm/f32split/1x1x1/device"));
  gemm.specialise(source, {{}, {transposed, transposed}});
  source.files.at(source.file) += "void checked(const GemmParams params) { spot_check(params); }";
  return EmulatedKernel(with_twins(source));
}

Geometry geometry() {
  return {spot_check_blocks, Index{patches_per_block} * warp_size, spot_check_shared_bytes};
}

/// C is smaller than a part, and k ends within one.
bool passes(const EmulatedKernel& kernel, const SplitInput& input, bool transposed) {
  constexpr Index lines = 7;
  constexpr Index k = 301;
  std::vector<float> a(lines * k);
  std::vector<float> b(lines * k);
  GemmParams x = {{a.data(), lines, k, transposed ? lines : k, transposed},
                  {b.data(), k, lines, transposed ? k : lines, transposed},
                  dense(lines, lines)};
  std::vector<std::byte> memory(SplitScratch(x).zeroed_bytes);
  x.scratch.data = memory.data();
  const SplitScratch scratch(x);
  for (Index i = 0; i < lines * k; ++i) {
    for (const bool of_a : {true, false}) {
      const auto value = static_cast<float>(input.value({of_a, i / k, i % k, k}));
      (of_a ? a[offset_of(x.a, i / k, i % k)] : b[offset_of(x.b, i % k, i / k)]) = value;
      unsigned& largest = (of_a ? scratch.a : scratch.b).largest[i / k];
      largest = std::max(largest, std::bit_cast<unsigned>(std::abs(value)));
    }
  }
  kernel.launch(geometry(), &x);
  return *scratch.excess_error <= 0;
}

TEST(EmulatedSpotCheck, PassesOrdinaryDataAndFailsWhatFavoursStrictArithmetic) {
  const std::array kernels = {spot_check_kernel(false), spot_check_kernel(true)};
  bool transposed = false;
  for (const auto& inputs : {ordinary_inputs(), inputs_that_favour_strict()}) {
    for (const SplitInput& input : inputs) {
      EXPECT_EQ(passes(kernels.at(transposed), input, transposed), input.suits_fp16) << input;
      transposed = !transposed;
    }
  }
}

TEST(EmulatedSpotCheck, ReadsNothingOfAnEmptyProduct) {
  const EmulatedKernel kernel = spot_check_kernel(false);
  for (const auto& [m, n, k] : {std::array{0, 3, 3}, {3, 0, 3}, {3, 3, 0}}) {
    GemmParams x = {dense(m, k), dense(k, n), dense(m, n)};
    std::vector<std::byte> memory(SplitScratch(x).zeroed_bytes);
    x.scratch.data = memory.data();
    kernel.launch(geometry(), &x);
    EXPECT_EQ(*SplitScratch(x).excess_error, 0);
  }
}

}  // namespace
}  // namespace tilewright::test
