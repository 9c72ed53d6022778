// How a sliced-K kernel divides its tile among threads, and what shared memory that takes. Host and
// device code both read this file.
#pragma once

#include "runtime/core/both_sides.cuh"

namespace tilewright {

struct SlicedLayout {
  int tile_m;
  int tile_n;
  int element_bytes;
  bool tensor_cores;
  int part_m = 0;  ///< The part of the tile that a thread accumulates, or on tensor cores a warp.
  int part_n = 0;
  int threads = 0;
  int depth = 0;  ///< Values of k in a stage.
  int stages = 0;

  /// Values of k that a slice multiplies at a time.
  TILEWRIGHT_BOTH_SIDES constexpr int step() const {
    return !tensor_cores ? 16 / element_bytes : element_bytes == 2 ? 16 : 8;
  }
  TILEWRIGHT_BOTH_SIDES constexpr int slice_threads() const {
    return tile_m / part_m * (tile_n / part_n) * (tensor_cores ? 32 : 1);
  }
  TILEWRIGHT_BOTH_SIDES constexpr int slices() const { return threads / slice_threads(); }

  /// Tensor cores multiply floats as doubles.
  TILEWRIGHT_BOTH_SIDES constexpr int sum_bytes() const {
    return element_bytes == 8 || (tensor_cores && element_bytes == 4) ? 8 : 4;
  }
  /// Split-K passes such a double on as a float and its remainder.
  TILEWRIGHT_BOTH_SIDES constexpr int pieces_per_sum() const {
    return tensor_cores && element_bytes == 4 ? 2 : 1;
  }
  /// The padding keeps the rows of sums that a warp stores at once in different banks.
  TILEWRIGHT_BOTH_SIDES constexpr int sums_row_length() const {
    return tile_n < 16 ? tile_n : tile_n + (tensor_cores ? 8 : 16 / sum_bytes());
  }
  /// How many blocks an SM's registers must hold. A thread with many accumulators gets more.
  TILEWRIGHT_BOTH_SIDES constexpr int least_resident() const {
    if (threads > 128) return 2;
    if (!tensor_cores && element_bytes == 8 && tile_m * tile_n >= 256) return 3;
    return tile_m * tile_n / slice_threads() * sum_bytes() > 128 ? 3 : 4;
  }

  /// An operand's tile keeps its storage order, unless its rows would be shorter than a vector.
  TILEWRIGHT_BOTH_SIDES constexpr bool is_k_major(int width, bool k_contiguous) const {
    return k_contiguous || width * element_bytes < 16;
  }
  /// The row length of an operand's tile, with the padding that avoids bank conflicts.
  TILEWRIGHT_BOTH_SIDES constexpr int row_length(int width, bool k_major) const {
    const int length = k_major ? depth : width;
    if (!tensor_cores) return length + 16 / element_bytes;
    return length + (element_bytes == 8 || (element_bytes == 4 && k_major) ? 4 : 8);
  }
  TILEWRIGHT_BOTH_SIDES constexpr int tile_bytes(int width, bool k_contiguous) const {
    const bool k_major = is_k_major(width, k_contiguous);
    return (k_major ? width : depth) * row_length(width, k_major) * element_bytes;
  }
};

/// Small blocks with small stages are fastest: they start soonest, and several share an SM.
TILEWRIGHT_BOTH_SIDES constexpr SlicedLayout sliced_layout(int tile_m, int tile_n, int bytes,
                                                           bool tensor_cores) {
  SlicedLayout layout = {tile_m, tile_n, bytes, tensor_cores};
  const int area = tile_m * tile_n;
  const int short_side = tile_m < tile_n ? tile_m : tile_n;
  const bool large = tensor_cores && bytes > 2 && area > 4096;
  // Tiles of middling size serve problems that last long enough for deeper stages to pay.
  const bool deep = tensor_cores ? tile_m >= 32 && area >= 1024 : area == 2048 && short_side == 32;
  layout.threads = large ? 256 : 128;
  layout.stages = deep && short_side > 16 ? 3 : 4;

  // A larger part reads shared memory less often for each multiply-add, but leaves more slices to
  // add up at the end. So it grows with the tile.
  int part_long = area <= 512 ? 16 : area <= 4096 || large ? 32 : 64;
  int part_short = 32;
  if (!tensor_cores) {
    part_long = area <= 16 ? 2 : area < 2048 ? 4 : 8;
    part_short = area <= 16 ? 2 : area < 8192 ? 4 : 8;
  }
  if (part_short > short_side) part_short = short_side;
  layout.part_m = tile_m >= tile_n ? part_long : part_short;
  layout.part_n = tile_m >= tile_n ? part_short : part_long;

  const int most_stage_bytes = (large ? 36 : deep ? 20 : 10) * 1024;
  layout.depth = layout.slices() * layout.step();
  while (2 * layout.depth * (tile_m + tile_n) * bytes <= most_stage_bytes) layout.depth *= 2;
  return layout;
}

/// How many lanes of the split-K reduction share the partial sums of one element of C.
TILEWRIGHT_BOTH_SIDES constexpr int lanes_for_each_sum(int slices) {
  return slices <= 8 ? 1 : slices <= 16 ? 2 : slices <= 32 ? 4 : 8;
}

}  // namespace tilewright
