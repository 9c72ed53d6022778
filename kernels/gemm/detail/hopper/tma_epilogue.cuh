// An epilogue that overlaps the next tile's main loop.
//
// Stores straight from the accumulators are narrow, and the tensor cores idle until the last is
// issued. Here a warp only rounds its accumulators into half as many other registers, and starts on
// the next tile. Between that tile's wgmma groups it moves them to shared memory with stmatrix, a
// box at a time, and TMA writes each box to C in whole cache lines. Where TMA cannot address C, the
// warp copies the box itself, row by row.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/hopper/tma.cuh"

using tilewright::warp_rows;

/// A warp's 16 rows of 64 columns of C, swizzled like a TmaBox.
struct alignas(1024) OutputBox {
  Element rows[warp_rows][box_cols];

  __device__ const Element& at(int row, int col) const { return rows[row][col ^ (row % 8 * 8)]; }
};

/// Each warp has its own, so the epilogue needs no barrier between warps.
class TmaEpilogue {
 public:
  static constexpr int boxes = TILE_N / box_cols;
  /// The warp fills one while TMA reads the other.
  using Buffers = OutputBox[2];

  __device__ TmaEpilogue(const tilewright::TmaParams& mapped, Buffers& buffers)
      : mapped_(mapped), buffers_(buffers) {}

  /// Takes over the warp's rows, which start at (`row`, `col`) of C. All boxes of the previous tile
  /// must have been stored.
  __device__ __forceinline__ void hold(const Accumulator<TILE_N>& acc, float alpha, int row,
                                       int col) {
#pragma unroll
    for (int i = 0; i < TILE_N / 4; ++i) {
      const float* const pair = &acc.at[i / 2][i % 2 * 2];
      asm("cvt.rn." PTX_HALF_TYPE "x2.f32 %0, %2, %1;"
          : "=r"(pairs_[i])
          : "f"(alpha * pair[0]), "f"(alpha * pair[1]));
    }
    row_ = row;
    col_ = col;
  }

  /// Starts to store one box of the rows held, if there are any. `box` must be known at
  /// compile time, because registers cannot be indexed.
  __device__ __forceinline__ void store(int box) {
    if (row_ < 0) return;
    const int lane = threadIdx.x % warp_size;
    const OutputBox& buffer = buffers_[next_buffer_];
    next_buffer_ ^= 1;
    if (lane == 0) asm volatile("cp.async.bulk.wait_group.read 1;" : : : "memory");
    __syncwarp();

    // One stmatrix writes 16 x 16 elements. Each lane gives the address of 8 of them, in one row.
#pragma unroll
    for (int i = 0; i < box_cols / 16; ++i) {
      const unsigned* const four = &pairs_[box * box_cols / 4 + 4 * i];
      asm volatile(
          "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
          :
          : "r"(shared_address(&buffer.at(lane % warp_rows, 16 * i + lane / warp_rows * 8))),
            "r"(four[0]), "r"(four[1]), "r"(four[2]), "r"(four[3])
          : "memory");
    }
    mapped_.stores_by_tma ? send(buffer, col_ + box * box_cols)
                          : copy(buffer, col_ + box * box_cols);
    __syncwarp();
    if (box == boxes - 1) row_ = -1;
  }

  /// Stores the last tile. The block's shared memory must last until TMA has read it.
  __device__ __forceinline__ void finish() {
#pragma unroll
    for (int box = 0; box < boxes; ++box) store(box);
    asm volatile("cp.async.bulk.wait_group.read 0;" : : : "memory");
  }

 private:
  /// TMA clips the box to C. Nothing here reads C again, so it should not push A and B out of the
  /// L2.
  __device__ __forceinline__ void send(const OutputBox& buffer, int col) const {
    // TMA reads through the async proxy, which sees ordinary stores only after this fence.
    asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
    __syncwarp();
    if (threadIdx.x % warp_size != 0) return;
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group.L2::cache_hint"
        " [%0, {%1, %2}], [%3], %4;"
        "cp.async.bulk.commit_group;"
        :
        : "l"(&mapped_.c), "r"(col), "r"(row_), "r"(shared_address(&buffer)), "l"(evict_first())
        : "memory");
  }

  __device__ __forceinline__ void copy(const OutputBox& buffer, int col) const {
    __syncwarp();
    const auto c = view<Element>(mapped_.params.c);
    const int lane = threadIdx.x % warp_size;
    const int height = int(c.rows) - row_;
    const int width = int(c.cols) - col;
    Element* to = &c(row_, col + lane);
#pragma unroll 4
    for (int row = 0; row < warp_rows; ++row, to += c.stride) {
      const Element left = buffer.at(row, lane);
      const Element right = buffer.at(row, lane + warp_size);
      if (row < height && lane < width) to[0] = left;
      if (row < height && lane + warp_size < width) to[warp_size] = right;
    }
  }

  const tilewright::TmaParams& mapped_;
  Buffers& buffers_;
  unsigned pairs_[TILE_N / 4] = {};
  int row_ = -1;  ///< Negative while nothing is held.
  int col_ = 0;
  int next_buffer_ = 0;
};
