// A warp's patch of A or B, for the two passes that prepare split arithmetic. One launch covers
// both operands, whichever way each is stored.
#pragma once

#include "kernels/gemm/detail/hopper/split_rule.cuh"
#include "kernels/gemm/detail/real.cuh"

using tilewright::box_cols;
using tilewright::patch_rows;
using tilewright::patches_per_block;
using tilewright::SplitOperand;

constexpr int threads = patches_per_block * warp_size;
constexpr unsigned all_lanes = 0xffffffff;

/// 32 stored rows by 64 columns. A lane holds two adjacent columns of every row, with zeros beyond
/// the matrix. With `KMajor` a line is a stored row, and otherwise a stored column.
template <bool KMajor>
struct Patch {
  int lane = threadIdx.x % warp_size;
  Index row;  ///< The first of the patch.
  Index col;  ///< The first of this lane.
  float at[patch_rows][2];

  __device__ __forceinline__ Patch(const Matrix& operand, unsigned number) {
    const Index rows = operand.column_major ? operand.cols : operand.rows;
    const Index cols = operand.column_major ? operand.rows : operand.cols;
    const auto across = unsigned((cols + box_cols - 1) / box_cols);
    row = Index{number / across} * patch_rows;
    col = Index{number % across} * box_cols + 2 * lane;

    // Rows may start anywhere, so these are scalar loads. The second of a pair hits in the L1.
    const float* from = static_cast<const float*>(operand.data) + row * operand.stride + col;
    const int height = int(rows - row);
#pragma unroll
    for (int i = 0; i < patch_rows; ++i, from += operand.stride) {
      at[i][0] = i < height && col < cols ? __ldg(from) : 0;
      at[i][1] = i < height && col + 1 < cols ? __ldg(from + 1) : 0;
    }
  }
};

/// Each pass defines what it does with a patch of either kind.
__device__ __forceinline__ void visit(const Patch<true>& patch, const SplitOperand& operand);
__device__ __forceinline__ void visit(const Patch<false>& patch, const SplitOperand& operand);

/// Visits this warp's patch among those of a block. The patches of A come first.
__device__ __forceinline__ void visit_patch(const GemmParams& params, unsigned block) {
  const tilewright::SplitScratch scratch(params);
  const Index number = Index{block} * patches_per_block + threadIdx.x / warp_size;
  const Index of_a = tilewright::patch_count(params.a);
  if (number < of_a) {
    visit(Patch<!A_COLUMN_MAJOR>(params.a, number), scratch.a);
  } else if (number - of_a < tilewright::patch_count(params.b)) {
    visit(Patch<B_COLUMN_MAJOR>(params.b, number - of_a), scratch.b);
  }
}
