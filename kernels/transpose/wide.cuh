// Step 6: vectorized access. Every load and store moves 16 bytes, whatever the size of an element.
//
// The earlier variants spend four memory instructions on each element, so with small elements an SM
// is bound by instruction issue long before DRAM bandwidth. Here a thread loads a square of 16-byte
// rows and transposes it in registers, with small elements packed into words all the way. Padding
// would misalign the vectors, so an XOR swizzle prevents the bank conflicts.
//
// Every row of both matrices must consist of whole, aligned vectors.
#include "kernels/transpose/detail/order.cuh"
#include "kernels/transpose/detail/swizzled_tile.cuh"

using Tile = SwizzledTile<TILE_ROWS, TILE_COLS>;

extern "C" __global__ void __launch_bounds__(Tile::threads)
    transpose_wide(const TransposeParams params) {
  auto& tile = shared_memory<Tile>();
  const Corner corner = ordered_corner(params.in.rows, params.in.cols, TILE_ROWS, TILE_COLS);

  // Load into registers, transpose into shared memory, and store to global memory.
  Square staged[Tile::squares_per_thread] = {};
  Tile::load<ORDER == along_output>(staged, view<const Element>(params.in), corner);
  tile.put(staged);
  __syncthreads();
  tile.store(view<Element>(params.out), {corner.col, corner.row});
}
