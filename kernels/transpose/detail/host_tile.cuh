// The transpose of `padded`, for pinned host memory, which a kernel reaches over PCIe.
//
// A request to host memory ends where a 128-byte line does, and each has a packet header. So a warp
// that straddles two lines pays for two. Here the threads of a row are rotated until a warp starts
// on a boundary of its own size. Only the one that wraps around the row's end is then split.
#pragma once

#include "kernels/transpose/detail/tile.cuh"

/// This thread's element in one pass over the tile.
template <class T>
struct RotatedElement {
  int row;  ///< Within the tile.
  int col;
  bool is_inside;  ///< Of the matrix.
  T* address;

  __device__ RotatedElement(const View<T>& matrix, Corner corner, int pass)
      : row(threadIdx.x / TILE + pass * rows_per_pass) {
    T* const first = matrix.data + (corner.row + row) * matrix.stride + corner.col;
    const int past_boundary = reinterpret_cast<unsigned long long>(first) / sizeof(T) % warp_size;
    col = (threadIdx.x + warp_size - past_boundary) % TILE;
    is_inside = matrix.contains(corner.row + row, corner.col + col);
    address = first + col;
  }
};

template <int Pitch>
__device__ void load_rotated(Element (&tile)[TILE][Pitch], const View<const Element>& matrix,
                             Corner corner) {
  // All loads are issued before the first is used, so that their latencies overlap. The compiler
  // spares the registers for that only if the kernel's launch bounds ask for one block on an SM.
  Element staged[passes] = {};
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const RotatedElement<const Element> mine(matrix, corner, pass);
    if (mine.is_inside) staged[pass] = *mine.address;
  }
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const RotatedElement<const Element> mine(matrix, corner, pass);
    tile[mine.row][mine.col] = staged[pass];
  }
}

/// Writes each column of the tile as a row of the matrix.
template <int Pitch>
__device__ void store_rotated_and_transposed(const Element (&tile)[TILE][Pitch],
                                             const View<Element>& matrix, Corner corner) {
#pragma unroll
  for (int pass = 0; pass < passes; ++pass) {
    const RotatedElement<Element> mine(matrix, corner, pass);
    if (mine.is_inside) *mine.address = tile[mine.col][mine.row];
  }
}

/// With rows shorter than this, a warp for each would make requests of a few bytes.
constexpr int narrow_cols = TILE < warp_size ? TILE : warp_size;

/// Calls `move(row, col)` for this thread's elements of a narrow matrix, in the tile that starts at
/// `first_row`. A warp takes consecutive elements, of several rows.
template <class Function>
__device__ void for_each_packed(const Matrix& matrix, Index first_row, Function move) {
  const int cols = int(matrix.cols);
  const int rows = matrix.rows - first_row < TILE ? int(matrix.rows - first_row) : TILE;
#pragma unroll 4
  for (int i = threadIdx.x; i < rows * cols; i += THREADS) move(i / cols, i % cols);
}

/// A grid-stride loop over the tiles, along the rows of the *output*. So the blocks that run
/// together write to the same few host pages. In the input's order it is two to five times slower.
__device__ inline void transpose_to_host(const TransposeParams& params) {
  auto& tile = shared_memory<Element[TILE][TILE + bank_padding]>();
  const auto in = view<const Element>(params.in);
  const auto out = view<Element>(params.out);
  const Index across = (out.cols + TILE - 1) / TILE;
  const Index down = (out.rows + TILE - 1) / TILE;

  for (Index square = blockIdx.x; square < across * down; square += gridDim.x) {
    const Corner corner = {square / across * TILE, square % across * TILE};
    if (in.cols < narrow_cols) {
      for_each_packed(params.in, corner.col,
                      [&](int row, int col) { tile[row][col] = in(corner.col + row, col); });
    } else {
      load_rotated(tile, in, {corner.col, corner.row});
    }
    __syncthreads();
    if (out.cols < narrow_cols) {
      for_each_packed(params.out, corner.row,
                      [&](int row, int col) { out(corner.row + row, col) = tile[col][row]; });
    } else {
      store_rotated_and_transposed(tile, out, corner);
    }
    __syncthreads();
  }
}
