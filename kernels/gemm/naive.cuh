// Step 1 of the ladder: one thread computes each element of C, reading a row of A and a column of B
// from global memory.
//
// Every multiply-add costs two loads, so the cache sets the pace and the arithmetic units idle.
#include "kernels/gemm/detail/epilogue.cuh"

constexpr int threads = TILE * TILE;

extern "C" __global__ void __launch_bounds__(threads) gemm_naive(const GemmParams params) {
  const auto a = view<const Element, A_COLUMN_MAJOR>(params.a);
  const auto b = view<const Element, B_COLUMN_MAJOR>(params.b);
  const auto c = view<Element>(params.c);
  const Corner corner = tile_corner(c.cols, TILE, TILE);
  const Index row = corner.row + threadIdx.x / TILE;
  const Index col = corner.col + threadIdx.x % TILE;
  if (!c.contains(row, col)) return;

  Real sum = 0;
  for (Index k = 0; k < a.cols; ++k) sum += a(row, k) * b(k, col);
  epilogue(params, row, col, sum);
}
