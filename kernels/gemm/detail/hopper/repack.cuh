// Runs before `wgmma` on operands whose rows are not aligned for TMA. It copies each `in` to its
// `out`, whose rows are. A thread's eight small reads mostly hit in the L1.
#include "kernels/gemm/detail/hopper/repack_arguments.cuh"
#include "kernels/gemm/detail/real.cuh"

using tilewright::repack_cols;
using tilewright::repack_rows;

constexpr int width = repack_cols / warp_size;
constexpr int rows_each = repack_rows / (256 / warp_size);

/// Copies one tile of an operand. Tiles are numbered row by row.
__device__ __forceinline__ void repack(const tilewright::RepackParams& operand, unsigned tile) {
  using Vector = AlignedArray<Element, width>;
  const auto in = view<const Element>(operand.in);
  const auto across = unsigned((in.cols + repack_cols - 1) / repack_cols);
  const Index row = Index{tile / across} * repack_rows + threadIdx.x / warp_size * rows_each;
  const Index col = Index{tile % across} * repack_cols + threadIdx.x % warp_size * width;

  Vector held[rows_each] = {};
#pragma unroll
  for (int i = 0; i < rows_each * width; ++i) {
    if (in.contains(row + i / width, col + i % width))
      held[i / width].at[i % width] = in(row + i / width, col + i % width);
  }
#pragma unroll
  for (int i = 0; i < rows_each; ++i) {
    if (in.contains(row + i, col))
      reinterpret_cast<Vector&>(view<Element>(operand.out)(row + i, col)) = held[i];
  }
}

extern "C" __global__ void __launch_bounds__(256) gemm_repack(const tilewright::RepackBoth both) {
  if (blockIdx.x < both.blocks_of_a) {
    repack(both.a, blockIdx.x);
  } else {
    repack(both.b, blockIdx.x - both.blocks_of_a);
  }
}
