// One operand's tile in shared memory, and the cp.async copies that fill it.
#pragma once

#include "kernels/gemm/detail/async_copy.cuh"
#include "kernels/gemm/detail/real.cuh"
#include "kernels/gemm/detail/tile_scheduler.cuh"
#include "runtime/core/alignment.cuh"

/// DEPTH values of k for Width rows of A, or columns of B. `KMajor` means that k is contiguous.
/// Each row has `Padding` spare elements, which avoid bank conflicts between rows.
template <int Width, bool KMajor, int Padding>
struct SharedTile {
  static constexpr int width = Width;
  static constexpr bool k_major = KMajor;

  alignas(16) Element rows[KMajor ? Width : DEPTH][(KMajor ? DEPTH : Width) + Padding];

  __device__ Element& at(int across, int k) { return KMajor ? rows[across][k] : rows[k][across]; }
};

/// Loads an operand's tiles in order of k. Here `KMajor` describes the layout in global memory.
template <class SharedTile, bool KMajor, int Threads>
class AsyncTileLoader {
 public:
  __device__ AsyncTileLoader(const Matrix& matrix, Index first_across, Index end_across,
                             Index first_k)
      : next_(static_cast<const Element*>(matrix.data) +
              (KMajor ? first_across * matrix.stride + first_k
                      : first_k * matrix.stride + first_across)),
        stride_(matrix.stride),
        width_(end_across - first_across < SharedTile::width ? int(end_across - first_across)
                                                             : SharedTile::width),
        aligned_(tilewright::bytes_past(matrix.data, 16) == 0 &&
                 (matrix.stride | (KMajor ? 0 : first_across)) % per_vector == 0) {}

  __device__ bool has_whole_width() const { return width_ == SharedTile::width; }
  __device__ bool is_aligned() const { return transposes || aligned_; }

  /// Loads the next stage, of the `unfetched` values of k that are left. Beyond the edges the tile
  /// gets zeros, which add nothing.
  __device__ __forceinline__ void fetch(SharedTile& tile, int unfetched) {
    const int depth = unfetched < DEPTH ? unfetched : DEPTH;
    // compute-sanitizer counts a vector that is partly filled with zeros as read whole. In the last
    // stage that may pass the operand's end.
    const bool ends_in_a_vector =
        unfetched <= DEPTH && (KMajor ? depth : width_) % aligned_unit != 0;
    is_aligned() && !ends_in_a_vector ? copy<aligned_unit, true>(tile, depth, 0, 1)
                                      : copy<1, true>(tile, depth, 0, 1);
    advance();
  }

  /// Loads one of `pieces` equal pieces of an interior tile, with no branch and no bounds check.
  template <bool Aligned>
  __device__ __forceinline__ void fetch_piece(SharedTile& tile, int piece, int pieces) {
    copy<Aligned ? aligned_unit : 1, false>(tile, DEPTH, piece, pieces);
    if (piece == pieces - 1) advance();
  }

 private:
  static constexpr int per_vector = 16 / ELEMENT_BYTES;
  static constexpr int rows = KMajor ? SharedTile::width : DEPTH;
  static constexpr int cols = KMajor ? DEPTH : SharedTile::width;
  static constexpr bool transposes = KMajor != SharedTile::k_major;
  static constexpr int aligned_unit = transposes ? 1 : per_vector;

  __device__ void advance() { next_ += KMajor ? DEPTH : DEPTH * stride_; }

  /// Each thread copies from as few rows as it can, because a row costs a 64-bit address where a
  /// column costs only an offset. Eight adjacent lanes still read whole 32-byte sectors.
  template <int Unit, bool Guarded>
  __device__ __forceinline__ void copy(SharedTile& tile, int depth, int piece, int pieces) const {
    constexpr int least_side = cols / Unit < 8 ? cols / Unit : 8;
    constexpr int side = Threads / rows > least_side ? Threads / rows : least_side;
    static_assert(cols % (side * Unit) == 0 && rows % (Threads / side) == 0);
    const int top = threadIdx.x / side;
    const int left = threadIdx.x % side * Unit;

#pragma unroll
    for (int down = 0; down < rows; down += Threads / side) {
      const int row = top + down;
      const Element* from = next_ + row * stride_ + left;
      const int room = row < (KMajor ? width_ : depth) ? (KMajor ? depth : width_) - left : 0;
#pragma unroll
      for (int right = 0; right < cols; right += side * Unit) {
        if ((down * cols + right * (Threads / side)) * pieces / (rows * cols) != piece) continue;
        Element& to = KMajor ? tile.at(row, left + right) : tile.at(left + right, row);
        const int count = !Guarded || room - right > Unit ? Unit : room > right ? room - right : 0;
        if constexpr (Unit * ELEMENT_BYTES >= 4) {
          cp_async<Unit * ELEMENT_BYTES>(&to, from + right, count * ELEMENT_BYTES);
        } else {
          to = count > 0 ? from[right] : Element{};  // No asynchronous copy is this small.
        }
      }
    }
  }

  const Element* next_;
  Index stride_;
  int width_;
  bool aligned_;
};
