// What the kernels of split arithmetic leave for each other in scratch. Host and device code both
// read this file. A line is a row of A or a column of B: the k values that share one scale.
#pragma once

#include "kernels/gemm/detail/hopper/arguments.cuh"
#include "runtime/core/both_sides.cuh"

namespace tilewright {

/// A TMA box holds the heads of this many values of k, and then their tails.
constexpr int split_depth = box_cols / 2;

/// The worst that any line of one operand has of each property. Lines of zeros are left out, since
/// their results are exact. Each member grows from 0 by atomicMax.
struct OperandSummary {
  unsigned top_exponent;  ///< The biased exponent of a line's largest magnitude.
  unsigned bottom_gap;    ///< How far that exponent lies below 255.
  unsigned small_count;   ///< How many of a line's values are under 1/32 of its largest.
  unsigned peak;          ///< A line's largest magnitude over its mean one, times `peak_units`.
};

struct SplitOperand {
  unsigned* largest;  ///< For each line, the bits of its largest magnitude.
  /// For each line, the low `count_bits` bits count its large values, and the others hold the sum
  /// of its magnitudes.
  unsigned long long* tallies;
  Matrix pieces;  ///< The FP16 heads and tails, in the same order as the operand is stored.
};

constexpr int peak_units = 16;
constexpr int count_bits = 29;  ///< Enough for any k that TMA can address.
/// In a tally's sum, the largest magnitude of the line counts as this many units.
constexpr int tally_units = 32;

/// The parts of scratch, in order. All before the pieces must start as zeros.
struct SplitScratch {
  OperandSummary* summaries;  ///< Of A, and of B.
  /// From spot_check.cuh: the squared errors of split arithmetic, less those of strict.
  long long* excess_error;
  SplitOperand a;
  SplitOperand b;
  Index zeroed_bytes;
  Index bytes = 0;

  TILEWRIGHT_BOTH_SIDES explicit SplitScratch(const GemmParams& x)
      : base_(reinterpret_cast<unsigned long long>(x.scratch.data)) {
    summaries = take<OperandSummary>(2);
    excess_error = take<long long>(1);
    take_statistics(a, x.c.rows);
    take_statistics(b, x.c.cols);
    zeroed_bytes = bytes;
    take_pieces(a, x.c.rows, x.a.cols, !x.a.column_major);
    take_pieces(b, x.c.cols, x.a.cols, x.b.column_major);
  }

 private:
  TILEWRIGHT_BOTH_SIDES static Index padded(Index count, Index unit) {
    return (count + unit - 1) / unit * unit;
  }

  template <class T>
  TILEWRIGHT_BOTH_SIDES T* take(Index count) {
    const unsigned long long start = base_ + bytes;
    bytes += padded(count * Index{sizeof(T)}, 256);
    return reinterpret_cast<T*>(start);  // NOLINT(performance-no-int-to-ptr)
  }

  // The arrays cover whole tiles of a cluster, so the kernels need no bounds checks on them.
  TILEWRIGHT_BOTH_SIDES void take_statistics(SplitOperand& operand, Index lines) {
    operand.largest = take<unsigned>(padded(lines, 256));
    operand.tallies = take<unsigned long long>(padded(lines, 256));
  }

  TILEWRIGHT_BOTH_SIDES void take_pieces(SplitOperand& operand, Index lines, Index k,
                                         bool k_major) {
    const Index length = 2 * padded(k, split_depth);
    const Index width = padded(lines, box_cols);
    void* const data = take<unsigned short>(width * length);
    operand.pieces =
        k_major ? Matrix{data, lines, length, length} : Matrix{data, length, lines, width};
  }

  unsigned long long base_;
};

/// The kernels that prepare the operands give each warp a patch of this many stored rows, by
/// `box_cols` columns.
constexpr int patch_rows = split_depth;
constexpr int patches_per_block = 4;
/// The second of them has this many more blocks, for the spot check.
constexpr int spot_check_blocks = 64;
constexpr int spot_check_shared_bytes = patches_per_block * 16 * 8 * sizeof(float);

TILEWRIGHT_BOTH_SIDES inline Index patch_count(const Matrix& operand) {
  const Index rows = operand.column_major ? operand.cols : operand.rows;
  const Index cols = operand.column_major ? operand.rows : operand.cols;
  return (rows + patch_rows - 1) / patch_rows * ((cols + box_cols - 1) / box_cols);
}

}  // namespace tilewright
