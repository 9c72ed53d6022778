// One operand of a sliced-K kernel: its tile in shared memory, and the copies that fill it. Small
// and thin matrices are mostly edges, so no copy is made for a row of A or a column of B that does
// not exist. Whatever the tile holds there only reaches sums that are not stored.
#pragma once

#include "kernels/gemm/detail/real.cuh"
#include "kernels/gemm/detail/sliced/hinted_copy.cuh"
#include "kernels/gemm/detail/sliced/layout.cuh"
#include "runtime/core/alignment.cuh"

constexpr auto layout = tilewright::sliced_layout(TILE_M, TILE_N, ELEMENT_BYTES, TENSOR_CORES);
constexpr int per_vector = 16 / ELEMENT_BYTES;
constexpr int cache_line_bytes = 128;
/// From this size on, an operand is marked evict-first. A smaller one may stay in the L2 for the
/// next call.
constexpr Index least_streamed_bytes = 32 << 20;

__device__ constexpr int at_most(int limit, Index value) {
  return value < limit ? int(value) : limit;
}

/// Width rows of A, or columns of B. `KMajor` means that k is contiguous in global memory.
/// `OtherWidth` is the tile's other side.
template <int Width, bool KMajor, int OtherWidth>
class Operand {
 public:
  static constexpr bool k_major = layout.is_k_major(Width, KMajor);
  static constexpr int width = Width;
  static constexpr int row_length = layout.row_length(Width, k_major);

  struct Tile {
    alignas(16) Element rows[k_major ? Width : layout.depth][row_length];

    __device__ Element& at(int across, int k) {
      return k_major ? rows[across][k] : rows[k][across];
    }
  };

  /// `other_side` is C's number of columns for A, and its number of rows for B.
  __device__ Operand(const Matrix& matrix, Index first_across, Index end_across, Index first_k,
                     Index other_side)
      : next_(static_cast<const Element*>(matrix.data) +
              (KMajor ? first_across * matrix.stride + first_k
                      : first_k * matrix.stride + first_across)),
        end_(static_cast<const Element*>(matrix.data) +
             (matrix.column_major ? (matrix.cols - 1) * matrix.stride + matrix.rows
                                  : (matrix.rows - 1) * matrix.stride + matrix.cols)),
        stride_(matrix.stride),
        width_(at_most(Width, end_across - first_across)),
        aligned_(tilewright::bytes_past(next_, 16) == 0 &&
                 (stride_ % per_vector == 0 || (KMajor && width_ == 1))),
        read_once_(aligned_ && other_side <= OtherWidth &&
                   matrix.rows * matrix.cols >= least_streamed_bytes / ELEMENT_BYTES) {}

  __device__ bool is_aligned() const { return aligned_; }

  /// No asynchronous copy is as small as a 16-bit element. So a row that starts off a 16-byte
  /// boundary is copied from the boundary before it, and lies this many elements late in the tile.
  /// That is the same in every stage, and in every eighth row.
  __device__ int shift(int row) const {
    if (ELEMENT_BYTES > 2) return 0;
    return (tilewright::bytes_past(next_, 16) / 2 + row * unsigned(stride_)) % per_vector;
  }

  /// Starts to copy the next stage, of the `unfetched` values of k that are left.
  __device__ __forceinline__ void fetch(Tile& tile, int unfetched) {
    if constexpr (k_major != KMajor) {
      copy<1>(tile, unfetched);
    } else if constexpr (ELEMENT_BYTES == 2) {
      copy<per_vector>(tile, unfetched);
    } else {
      aligned_ ? copy<per_vector>(tile, unfetched) : copy<1>(tile, unfetched);
    }
    next_ += KMajor ? layout.depth : layout.depth * stride_;
  }

 private:
  /// Rows and columns are those of the operand as it lies in global memory. A thread's rows lie a
  /// multiple of eight apart if they can be shifted, so that they share their shift.
  template <int Unit>
  __device__ __forceinline__ void copy(Tile& tile, int unfetched) const {
    constexpr int cols = KMajor ? layout.depth : Width;
    constexpr int side = at_most(layout.threads / (ELEMENT_BYTES == 2 ? 8 : 1), cols / Unit);
    const bool shifted = ELEMENT_BYTES == 2 && !aligned_;
    const int end_col = (KMajor ? layout.depth : width_) + (shifted ? Unit - 1 : 0);

    // A copy may run a little past the end of a row. That is harmless while enough of the operand
    // follows, so only the last stage needs bounds checks.
    if (unfetched >= layout.depth + 2 * (Unit - 1)) {
#pragma unroll
      for (int first = 0; first < cols; first += side * Unit) {
        const int col = first + threadIdx.x % side * Unit;
        if (KMajor || col < end_col)
          copy_column<Unit, layout.threads / side>(tile, threadIdx.x / side, col);
      }
      // The end of a shifted row lands in the tile's padding.
      if (shifted && cols < end_col) copy_column<Unit, layout.threads>(tile, threadIdx.x, cols);
      return;
    }
#pragma unroll 1
    for (int col = threadIdx.x % side * Unit; col < end_col; col += side * Unit) {
      copy_last_column<Unit, layout.threads / side>(tile, threadIdx.x / side, col,
                                                    at_most(layout.depth, unfetched));
    }
  }

  /// Every block reads the short rows of a thin operand. If they bypassed the L1, all those small
  /// requests would queue up at the same few lines of the L2.
  template <int Unit>
  __device__ __forceinline__ void copy_unit(Tile& tile, int row, int col, const Element* from,
                                            int bytes = Unit * ELEMENT_BYTES) const {
    Element* const to = KMajor ? &tile.at(row, col) : &tile.at(col, row);
    if constexpr (Unit == per_vector && !KMajor && Width <= 16) {
      cp_async_cached(to, from, bytes);
    } else if constexpr (Unit == per_vector && OtherWidth <= 16) {
      cp_async_streamed(to, from, bytes, read_once_);
    } else {
      cp_async<Unit * ELEMENT_BYTES>(to, from, bytes);
    }
  }

  template <int Unit, int RowStep>
  __device__ __forceinline__ void copy_column(Tile& tile, int top, int col) const {
    constexpr int rows = KMajor ? Width : layout.depth;
    const Element* from = next_ + top * stride_ + col - shift(top);
#pragma unroll
    for (int down = 0; down < rows; down += RowStep, from += RowStep * stride_) {
      if (KMajor ? top + down < width_ : RowStep <= rows || top < rows)
        copy_unit<Unit>(tile, top + down, col, from);
    }
  }

  /// Copies `depth` values of k, and zeros up to the end of their last step.
  template <int Unit, int RowStep>
  __device__ __forceinline__ void copy_last_column(Tile& tile, int top, int col, int depth) const {
    const int whole_steps = (depth + layout.step() - 1) / layout.step() * layout.step();
    const int late = shift(top);
    if (KMajor && col >= whole_steps + late) return;
    const int left = (KMajor ? depth : width_) + late - col;
    const int count = left < 0 ? 0 : left < Unit ? left : Unit;
    const Element* from = next_ + top * stride_ + col - late;
#pragma unroll 1
    for (int row = top; row < (KMajor ? width_ : whole_steps);
         row += RowStep, from += RowStep * stride_) {
      const int valid = KMajor || row < depth ? count : 0;
      if (Unit > 1 && valid > 0 && from + Unit > end_) {
        copy_end(KMajor ? &tile.at(row, col) : &tile.at(col, row), from, valid);
      } else if (Unit == per_vector && KMajor && stride_ * ELEMENT_BYTES < cache_line_bytes) {
        // With a short k, the rows share their cache lines too.
        cp_async_cached(&tile.at(row, col), from, valid * ELEMENT_BYTES);
      } else {
        copy_unit<Unit>(tile, row, col, from, valid * ELEMENT_BYTES);
      }
    }
  }

  /// The vector in which the operand ends. compute-sanitizer counts a copy that is partly filled
  /// with zeros as a read of its whole size, so this one is made of the smallest pieces.
  __device__ __forceinline__ static void copy_end(Element* to, const Element* from, int count) {
    constexpr int piece = ELEMENT_BYTES == 2 ? 2 : 1;
#pragma unroll 1
    for (int i = 0; i < per_vector; i += piece) {
      if (i + piece <= count) {
        cp_async<piece * ELEMENT_BYTES>(to + i, from + i);
      } else {
        to[i + piece - 1] = Element{};
        to[i] = i < count ? from[i] : Element{};
      }
    }
  }

  const Element* next_;
  const Element* end_;
  Index stride_;
  int width_;
  bool aligned_;
  bool read_once_;
};

using OperandA = Operand<TILE_M, !A_COLUMN_MAJOR, TILE_N>;
using OperandB = Operand<TILE_N, B_COLUMN_MAJOR, TILE_M>;

struct SlicedStage {
  OperandA::Tile a;
  OperandB::Tile b;
};
