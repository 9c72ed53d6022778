// The last step before `split`: it reduces the statistics of all lines to one summary of A and one
// of B. From those, `split` and its fallback each find out which of them is to run.
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/hopper/split_rule.cuh"
#include "kernels/gemm/detail/real.cuh"

using tilewright::OperandSummary;

__device__ inline void raise_to(unsigned& worst, unsigned own) {
  const unsigned of_warp = __reduce_max_sync(0xffffffff, own);
  if (threadIdx.x % warp_size == 0) atomicMax(&worst, of_warp);
}

extern "C" __global__ void __launch_bounds__(256) gemm_line_summary(const GemmParams params) {
  allow_dependent_launch();
  wait_for_previous_kernel();
  // Each block takes 256 lines, first of A and then of B. The lines past the end are zeros.
  const tilewright::SplitScratch scratch(params);
  const auto blocks_of_a = unsigned((params.c.rows + 255) / 256);
  const bool of_a = blockIdx.x < blocks_of_a;
  const Index line = Index{of_a ? blockIdx.x : blockIdx.x - blocks_of_a} * 256 + threadIdx.x;
  const unsigned largest = (of_a ? scratch.a.largest : scratch.b.largest)[line];
  const unsigned long long tally = (of_a ? scratch.a.tallies : scratch.b.tallies)[line];
  const OperandSummary own =
      largest == 0 ? OperandSummary{} : tilewright::summary_of(largest, tally, params.a.cols);

  OperandSummary& worst = scratch.summaries[of_a ? 0 : 1];
  raise_to(worst.top_exponent, own.top_exponent);
  raise_to(worst.bottom_gap, own.bottom_gap);
  raise_to(worst.small_count, own.small_count);
  raise_to(worst.peak, own.peak);
}
