// Step 2: shared-memory tiling. A block stages square tiles of A and B for all its threads to use.
//
// Each element now comes from global memory once per block instead of once per thread, which is
// TILE times less traffic. A multiply-add still costs two reads of shared memory, the new limit.
#include "kernels/gemm/detail/epilogue.cuh"

constexpr int threads = TILE * TILE;

struct Tiles {
  Real a[TILE][TILE];
  Real b[TILE][TILE];
};

extern "C" __global__ void __launch_bounds__(threads) gemm_tiled(const GemmParams params) {
  auto& tiles = shared_memory<Tiles>();
  const auto a = view<const Element, A_COLUMN_MAJOR>(params.a);
  const auto b = view<const Element, B_COLUMN_MAJOR>(params.b);
  const auto c = view<Element>(params.c);
  const Corner corner = tile_corner(c.cols, TILE, TILE);
  const int y = threadIdx.x / TILE;
  const int x = threadIdx.x % TILE;
  const Index row = corner.row + y;
  const Index col = corner.col + x;

  Real sum = 0;
  for (Index k = 0; k < a.cols; k += TILE) {
    // Zeros beyond the edges add nothing, so the inner loop needs no bounds.
    tiles.a[y][x] = a.contains(row, k + x) ? Real(a(row, k + x)) : 0;
    tiles.b[y][x] = b.contains(k + y, col) ? Real(b(k + y, col)) : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE; ++i) sum += tiles.a[y][i] * tiles.b[i][x];
    __syncthreads();
  }
  epilogue(params, row, col, sum);
}
