// The index arithmetic of `tiled` and `packed`. Splitting an index into its axes is too slow to do
// for each element, so a block does it once for each row and column of its tile, and keeps the
// results in tables in shared memory. An element's place is then the sum of two entries.
#pragma once

#include "kernels/permute/detail/tile_params.cuh"
#include "kernels/transpose/detail/element.cuh"
#include "runtime/core/alignment.cuh"

using tilewright::Cut;
using tilewright::TileParams;
using tilewright::TileRow;
using tilewright::TileRows;

template <class T>
__device__ __forceinline__ T& shared_at(int offset) {
  return *reinterpret_cast<T*>(&shared_memory<unsigned char>() + offset);
}

/// Where this block's tile starts, and how much of it is inside the tensor.
struct TileCorner {
  static constexpr int whole = 1 << 16;

  Index in = 0;
  Index out = 0;
  int first_extent = whole;
  int second_extent = whole;

  __device__ __forceinline__ explicit TileCorner(const TileParams& params) {
    unsigned block = params.bands.tile_of(blockIdx.x);
#pragma unroll 1
    for (int i = 0; i < params.grid_rank; ++i) {
      const tilewright::GridAxis& axis = params.grid[i];
      const unsigned place = axis.tiles.take_digit(block);
      in += place * axis.in_stride;
      out += place * axis.out_stride;
      const bool last = place + 1 == axis.tiles.value;
      if (last && axis.cut == Cut::first) first_extent = axis.last_extent;
      if (last && axis.cut == Cut::second) second_extent = axis.last_extent;
    }
  }

  __device__ int extent_of(Cut cut) const {
    return cut == Cut::first ? first_extent : cut == Cut::second ? second_extent : whole;
  }
};

/// Works out one entry of a table of rows. The tile starts at `offset` from `data`, and at `shared`
/// in shared memory.
__device__ __forceinline__ TileRow locate_row(const TileRows& rows, unsigned index,
                                              const TileCorner& corner, const void* data,
                                              Index offset, int shared) {
  const int extent = corner.extent_of(rows.cut);
  const int segment = rows.segments.take_digit(index);
  int length = extent == TileCorner::whole ? rows.length : extent * rows.inner;
  length -= segment * rows.segment_length;
  length = length < 0 ? 0 : length < rows.segment_length ? length : rows.segment_length;
  offset += segment * rows.segment_length * rows.step;
  shared += segment * rows.segment_shared_stride;
#pragma unroll 1
  for (int i = 0; i < rows.across.count; ++i) {
    const tilewright::TileAxis& axis = rows.across.axis[i];
    const int place = axis.extent.take_digit(index);
    offset += place * axis.stride;
    shared += place * axis.shared_stride;
    if (place >= corner.extent_of(axis.cut)) length = 0;
  }
  if (index != 0) length = 0;  // The entry after the last row.
  const int lead = (tilewright::bytes_past(data, 128) + int(offset & 127)) & (rows.alignment - 1);
  return {offset - lead, shared, static_cast<unsigned short>(lead / ELEMENT_BYTES),
          static_cast<unsigned short>(length)};
}

struct TileTables {
  /// Each table of rows ends with an empty one.
  TileRow* in_rows;
  TileRow* out_rows;
  /// For each element of an output row, how far it lies from the row's first in the shared tile.
  unsigned short* columns;

  __device__ explicit TileTables(const TileParams& params)
      : in_rows(&shared_at<TileRow>(0)),
        out_rows(in_rows + params.in_rows.count + 1),
        columns(&shared_at<unsigned short>(params.column_table_at)) {}

  /// A thread takes one row of either table, so many warps have nothing to do. The callbacks may
  /// change an input row, or an output row, before it is stored.
  template <class AdjustIn, class AdjustOut>
  __device__ __forceinline__ void fill_rows(const TileParams& params, const AdjustIn& adjust_in,
                                            const AdjustOut& adjust_out) const {
    const int in_count = params.in_rows.count + 1;
#pragma unroll 1
    for (int i = threadIdx.x; i <= in_count + params.out_rows.count; i += THREADS) {
      const TileCorner corner(params);
      // The tile starts as far past an aligned access as it does in the input.
      const int lead = tilewright::bytes_past(params.in + corner.in, 16);
      const int origin = params.tile_at + (lead & (params.in_rows.alignment - 1));
      TileRow row;
      if (i < in_count) {
        row = locate_row(params.in_rows, i, corner, params.in, corner.in, origin);
        adjust_in(row);
      } else {
        row = locate_row(params.out_rows, i - in_count, corner, params.out, corner.out, origin);
        adjust_out(row);
      }
      in_rows[i] = row;
    }
  }

  __device__ __forceinline__ void fill_columns(const TileParams& params) const {
#pragma unroll 1
    for (int column = threadIdx.x; column < params.out_rows.segment_length; column += THREADS) {
      unsigned index = column;
      unsigned offset = 0;
#pragma unroll 1
      for (int i = 0; i < params.along_out_row.count; ++i) {
        const tilewright::TileAxis& axis = params.along_out_row.axis[i];
        offset += axis.extent.take_digit(index) * axis.shared_stride;
      }
      columns[column] = offset;
    }
  }
};

/// A thread takes the same column of every `rows_per_pass`-th row.
struct RowWalk {
  unsigned lane;
  int first_row;

  __device__ RowWalk(const TileRows& rows, unsigned thread) {
    lane = rows.lanes.take_digit(thread);
    first_row = int(thread) < rows.rows_per_pass ? thread : rows.count;
  }
};
