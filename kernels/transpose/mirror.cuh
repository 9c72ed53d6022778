// In place, for square matrices: `diagonal` with the tile of `wide`, and with its demands.
//
// Half of the block takes a tile of the lower triangle and the other half its mirror image, so both
// are in flight at once. The triangle is folded into a rectangle, whose tiles can go in any order.
#include "kernels/transpose/order.cuh"
#include "kernels/transpose/swizzled_tile.cuh"

using Tile = SwizzledTile<TILE, TILE>;

extern "C" __global__ void __launch_bounds__(2 * Tile::threads)
    transpose_mirror(const Operands operands) {
  const auto matrix = view<Element>(operands.c);
  const auto n = static_cast<unsigned>((matrix.rows + TILE - 1) / TILE);

  // Row r of the triangle and row n - 1 - r lie end to end. A middle row has no partner.
  GridPlace place = ordered_place((n + 1) / 2, n + 1);
  if (place.col > place.row) {
    if (2 * place.row + 1 == n) return;
    place = {n - 1 - place.row, place.col - place.row - 1};
  }

  const int half = threadIdx.x / Tile::threads;
  const int thread = threadIdx.x % Tile::threads;
  const bool busy = half == 0 || place.row != place.col;
  const Index row = Index{pick(half == 0, place.row, place.col)} * TILE;
  const Index col = Index{pick(half == 0, place.col, place.row)} * TILE;
  Tile& tile = shared_memory<Tile[2]>()[half];

  if (busy) tile.load(matrix, {row, col}, thread);
  __syncthreads();
  if (busy) tile.store(matrix, {col, row}, thread);
}
