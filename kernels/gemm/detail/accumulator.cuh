// The accumulator fragment of the tensor cores, which mma.sync and wgmma lay out alike over a warp.
// A quad is four consecutive lanes.
#pragma once

#include "kernels/gemm/detail/epilogue.cuh"
#include "kernels/gemm/detail/tile_scheduler.cuh"

__device__ inline int quad() { return threadIdx.x % warp_size / 4; }
__device__ inline int lane_in_quad() { return threadIdx.x % 4; }

/// 16 rows of C, in blocks of 8 columns. Of each block, a lane holds two adjacent elements in row
/// `quad()`, and two more 8 rows down.
template <int Cols, class Sum = Real>
struct Accumulator {
  Sum at[Cols / 8][4];

  /// The epilogue. The accumulator starts at (`row`, `col`) within the work tile.
  __device__ __forceinline__ void write(const GemmParams& params, const WorkTile& work, int row,
                                        int col) const {
#pragma unroll
    for (int first = 0; first < Cols / 8; first += blocks_at_once) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        gathered(first, 2 * half)
            .write(params, work.corner.row + row + 8 * half + quad(),
                   work.corner.col + col + 8 * first + first_col(), work.slice);
      }
    }
  }

  /// What `write` loses of sums in f64.
  __device__ __forceinline__ Accumulator<Cols> remainders() const {
    Accumulator<Cols> lost;
#pragma unroll
    for (int i = 0; i < Cols / 2; ++i) lost.at[i / 4][i % 4] = remainder_of(at[i / 4][i % 4]);
    return lost;
  }

 private:
  static constexpr int blocks_at_once = Cols < 64 ? Cols / 8 : 8;

#if ELEMENT_BYTES > 2
  __device__ static int first_col() { return 2 * lane_in_quad(); }

  __device__ __forceinline__ auto gathered(int first, int pair) const {
    AccumulatorRow<blocks_at_once, 2, 8> row;
#pragma unroll
    for (int i = 0; i < 2 * blocks_at_once; ++i)
      row.at[i / 2][i % 2] = Real(at[first + i / 2][pair + i % 2]);
    return row;
  }
#else
  // A quad's 16-bit pairs would fill only half a 32-byte sector. So two lanes exchange the pairs of
  // two blocks, which gives each of them four adjacent elements to store.
  __device__ static int first_col() { return lane_in_quad() % 2 * 8 + lane_in_quad() / 2 * 4; }

  __device__ __forceinline__ auto gathered(int first, int pair) const {
    const bool odd = threadIdx.x % 2 == 1;
    AccumulatorRow<blocks_at_once / 2, 4, 16> row;
#pragma unroll
    for (int i = 0; i < blocks_at_once; ++i) {
      const Real left = at[first + i / 2 * 2][pair + i % 2];
      const Real right = at[first + i / 2 * 2 + 1][pair + i % 2];
      const Real traded = __shfl_xor_sync(0xffffffff, odd ? left : right, 1);
      row.at[i / 2][i % 2] = odd ? traded : left;
      row.at[i / 2][i % 2 + 2] = odd ? right : traded;
    }
    return row;
  }
#endif
};
