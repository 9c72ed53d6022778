// How a tensor is cut into tiles, as the host works it out for `tiled` and `packed`.
//
// A tile is a box with an extent along each axis. In the input it is a set of rows, each of which
// is contiguous and may span several short axes. In the output it is another such set. Shared
// memory holds the input's rows. All offsets and strides here are in bytes.
#pragma once

#include "kernels/permute/detail/params.cuh"

namespace tilewright {

/// A tile takes each axis whole or one index at a time, except for at most two that it cuts. The
/// last tile along such an axis may be ragged.
enum class Cut : int { none, first, second };

/// An axis of the grid of tiles.
struct GridAxis {
  Divisor tiles;
  Cut cut = Cut::none;
  int last_extent = 0;  ///< Of the last tile.
  Index in_stride = 0;  ///< From tile to tile.
  Index out_stride = 0;
};

/// Block swizzling, as in the transposes' `in_bands`. The first axes of the grid count `down`, and
/// the next ones across. Blocks go down a band of rows of that plane, and then across.
struct Bands {
  static constexpr unsigned height = 64;

  unsigned down = 0;  ///< 0 if there are no bands.
  Divisor plane;      ///< The number of tiles in a plane.
  Divisor band;       ///< The number of tiles in a band.
  Divisor last_height;

  /// The tile that a block takes, as a number whose digits are its places along the grid's axes.
  TILEWRIGHT_BOTH_SIDES unsigned tile_of(unsigned block) const {
    if (down == 0) return block;
    unsigned top = plane.take_digit(block);
    unsigned within = band.take_digit(top);
    top *= height;
    unsigned row = within % height;
    if (top + height <= down) {
      within /= height;
    } else {
      row = last_height.take_digit(within);
    }
    return block * plane.value + within * down + top + row;
  }
};

/// An axis within a tile.
struct TileAxis {
  Divisor extent;
  Cut cut = Cut::none;
  int shared_stride = 0;
  Index stride = 0;  ///< In the input or the output.
};

/// Axes that are counted through together, the first one fastest.
struct TileAxes {
  int count = 0;
  TileAxis axis[most_permute_axes];
};

/// A tile as the rows of the input, or of the output.
struct TileRows {
  TileAxes across;  ///< From row to row.
  int count = 0;    ///< With each segment as a row.
  Index step = 0;   ///< From element to element.

  int length = 0;       ///< The elements of a row, before it is split into segments.
  Cut cut = Cut::none;  ///< Of a row's outermost axis.
  int inner = 0;        ///< A row's elements for each index of that axis.

  /// A long row of the output is split, so that each thread has one place in all segments.
  Divisor segments;
  int segment_length = 0;
  int segment_shared_stride = 0;

  int access_bytes = 0;  ///< What a thread moves at once.
  int alignment = 0;     ///< A row's first access starts at a multiple of this.
  bool skewed = false;   ///< Whether a row may start past such a multiple.
  Divisor lanes;         ///< The threads that share a row.
  int rows_per_pass = 0;
};

/// An entry of a block's table of rows.
struct alignas(16) TileRow {
  Index offset;           ///< Of its first access, which is aligned and may begin before the row.
  int shared;             ///< Its place in the shared tile.
  unsigned short lead;    ///< The elements of that access that come before the row.
  unsigned short length;  ///< In elements. It is 0 if the row is outside the tensor.
};

struct TileParams {
  using IsParams = void;

  const unsigned char* in = nullptr;
  unsigned char* out = nullptr;
  Index in_begin = 0;  ///< The offsets between which the input may be read.
  Index in_end = 0;

  int grid_rank = 0;
  GridAxis grid[most_permute_axes];
  Bands bands;
  Index blocks = 0;

  TileRows in_rows;
  TileRows out_rows;
  TileAxes along_out_row;
  /// `packed` rotates the order in which a lane gathers by its index shifted right by this much.
  int rotation_shift = 31;
  bool has_partial_words = false;  ///< Whether an output row may start or end within a word.

  // Shared memory has the two tables of rows at 0, and then these.
  int column_table_at = 0;
  int tile_at = 0;
  int shared_bytes = 0;
};

}  // namespace tilewright
