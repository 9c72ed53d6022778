// The first pass before `split`: the largest magnitude in each row of A and each column of B.
//
// Without their signs, floats order like their bits, and a NaN lies above infinity. So an integer
// maximum also finds every line that is not finite.
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/hopper/operand_patch.cuh"

__device__ inline unsigned magnitude_bits(float value) {
  return __float_as_uint(value) & 0x7fffffff;
}

/// The warp reduces each row, and lane i keeps the result of row i.
__device__ __forceinline__ void visit(const Patch<true>& patch, const SplitOperand& operand) {
  unsigned largest = 0;
#pragma unroll
  for (int i = 0; i < patch_rows; ++i) {
    const unsigned of_row = __reduce_max_sync(
        all_lanes, max(magnitude_bits(patch.at[i][0]), magnitude_bits(patch.at[i][1])));
    if (patch.lane == i) largest = of_row;
  }
  atomicMax(&operand.largest[patch.row + patch.lane], largest);
}

__device__ __forceinline__ void visit(const Patch<false>& patch, const SplitOperand& operand) {
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    unsigned largest = 0;
#pragma unroll
    for (int i = 0; i < patch_rows; ++i) largest = max(largest, magnitude_bits(patch.at[i][j]));
    atomicMax(&operand.largest[patch.col + j], largest);
  }
}

extern "C" __global__ void __launch_bounds__(threads) gemm_line_maxima(const GemmParams params) {
  allow_dependent_launch();
  visit_patch(params, blockIdx.x);
}
