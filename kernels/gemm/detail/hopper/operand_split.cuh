// The second pass before `split`. Each float is scaled by its line's power of two, which is exact,
// and written as an FP16 head (its high bits) and an FP16 tail (the remainder). Along k, the result
// has 32 heads, their 32 tails, and so on.
//
// The pass also tallies how each line's values compare with its largest. The tallies are integers,
// so that the order of the atomic additions cannot change which path runs.
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/hopper/head_and_tail.cuh"
#include "kernels/gemm/detail/hopper/operand_patch.cuh"
#include "kernels/gemm/detail/hopper/spot_check.cuh"

using tilewright::split_depth;

/// The two factors that are derived from the largest magnitude of a line.
struct Line {
  float scale;
  float per_unit;  ///< Turns a magnitude into the units of a tally.

  __device__ static Line of(unsigned largest) {
    return {scale_of(largest), tilewright::tally_units / __uint_as_float(largest)};
  }

  __device__ Line of_lane(int lane) const {
    return {__shfl_sync(all_lanes, scale, lane), __shfl_sync(all_lanes, per_unit, lane)};
  }

  /// A value's share of a patch's tally, which has 8 bits for the count.
  __device__ unsigned tally(float value) const {
    const float units = fabsf(value) * per_unit;
    const bool is_large = units * tilewright::small_ratio >= tilewright::tally_units;
    return __float2uint_rn(units) << 8 | unsigned{is_large};
  }
};

__device__ inline void add_tally(unsigned long long& total, unsigned of_patch) {
  const unsigned long long magnitudes = of_patch >> 8;
  atomicAdd(&total, magnitudes << tilewright::count_bits | of_patch % 256);
}

__device__ __forceinline__ void visit(const Patch<true>& patch, const SplitOperand& operand) {
  const auto out = view<unsigned short>(operand.pieces);
  const Index col = 2 * patch.col - patch.col % split_depth;
  wait_for_previous_kernel();
  const Line own = Line::of(operand.largest[patch.row + patch.lane]);
  unsigned own_tally = 0;
#pragma unroll
  for (int i = 0; i < patch_rows; ++i) {
    const Line line = own.of_lane(i);
    const auto [first, second] = patch.at[i];
    const unsigned tally = __reduce_add_sync(all_lanes, line.tally(first) + line.tally(second));
    if (patch.lane == i) own_tally = tally;

    // The pieces have room for whole patches of rows, but not of columns.
    if (col >= out.cols) continue;
    split_pair(first * line.scale, second * line.scale,
               reinterpret_cast<unsigned&>(out(patch.row + i, col)),
               reinterpret_cast<unsigned&>(out(patch.row + i, col + split_depth)));
  }
  add_tally(operand.tallies[patch.row + patch.lane], own_tally);
}

__device__ __forceinline__ void visit(const Patch<false>& patch, const SplitOperand& operand) {
  const auto out = view<unsigned short>(operand.pieces);
  wait_for_previous_kernel();
  const Line left = Line::of(operand.largest[patch.col]);
  const Line right = Line::of(operand.largest[patch.col + 1]);
  unsigned tallies[2] = {};
#pragma unroll
  for (int i = 0; i < patch_rows; ++i) {
    const auto [first, second] = patch.at[i];
    tallies[0] += left.tally(first);
    tallies[1] += right.tally(second);
    split_pair(first * left.scale, second * right.scale,
               reinterpret_cast<unsigned&>(out(2 * patch.row + i, patch.col)),
               reinterpret_cast<unsigned&>(out(2 * patch.row + i + split_depth, patch.col)));
  }
  add_tally(operand.tallies[patch.col], tallies[0]);
  add_tally(operand.tallies[patch.col + 1], tallies[1]);
}

// The spot check would take so many registers that fewer blocks fitted an SM.
extern "C" __global__ void __launch_bounds__(threads, 5)
    gemm_operand_split(const GemmParams params) {
  allow_dependent_launch();
  // The spot check takes longer than a patch. In the first blocks, the others hide its time.
  if (blockIdx.x < tilewright::spot_check_blocks) return spot_check(params);
  // Going backwards starts with the patches that the first pass has left in the L2.
  visit_patch(params, gridDim.x - 1 - blockIdx.x);
}
