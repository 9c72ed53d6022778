// Step 2: the padded shared tile of the transposes, for any number of axes.
//
// A block reads rows of the input and writes rows of the output, so both coalesce. Where axes are
// short, a row spans several of them. The host shapes and pads the tile for each problem and passes
// it as data (tile_params.cuh), so one compiled kernel serves every shape. Tables in shared memory
// (tile.cuh) replace the divisions of `naive`.
#include "kernels/detail/cp_async.cuh"
#include "kernels/permute/detail/tile.cuh"

__device__ __forceinline__ void load(const TileParams& params, const TileTables& tables) {
  const TileRows& rows = params.in_rows;
  const RowWalk walk(rows, threadIdx.x);
  for (int column = walk.lane; column < rows.length; column += THREADS) {
    const unsigned char* const from = params.in + column * rows.step;
#pragma unroll 4
    for (int i = walk.first_row; i < rows.count; i += rows.rows_per_pass) {
      const TileRow row = tables.in_rows[i];
      if (column >= row.length) continue;
      cp_async(shared_at<Element>(row.shared + column * ELEMENT_BYTES),
               *reinterpret_cast<const Element*>(from + row.offset));
    }
  }
}

__device__ __forceinline__ void store(const TileParams& params, const TileTables& tables) {
  const TileRows& rows = params.out_rows;
  const RowWalk walk(rows, threadIdx.x);
  const int column = tables.columns[walk.lane];
  unsigned char* const to = params.out + walk.lane * rows.step;
#pragma unroll 4
  for (int i = walk.first_row; i < rows.count; i += rows.rows_per_pass) {
    const TileRow row = tables.out_rows[i];
    if (walk.lane < row.length)
      *reinterpret_cast<Element*>(to + row.offset) = shared_at<Element>(row.shared + column);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) permute_tiled(const TileParams params) {
  const TileTables tables(params);
  tables.fill_rows(
      params, [](TileRow&) {}, [](TileRow&) {});
  __syncthreads();

  load(params, tables);
  tables.fill_columns(params);  // While the loads are in flight.
  cp_async_wait_block();
  store(params, tables);
}
