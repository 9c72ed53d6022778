// Step 5, for bf16 and f16: the multistage pipeline of `pipelined`, with tensor cores (mma.sync)
// that accumulate in f32.
//
// One instruction does 2,048 multiply-adds for the warp. Plain reads of shared memory could not
// keep up, so ldmatrix loads whole 8x8 matrices, and transposes them if the operand is not K-major.
#include "kernels/gemm/detail/tensor_warp.cuh"

// The padding puts the eight 16-byte rows of an ldmatrix read in different banks.
using TileA = SharedTile<TILE_M, !A_COLUMN_MAJOR, 8>;
using TileB = SharedTile<TILE_N, B_COLUMN_MAJOR, 8>;

struct Reader {
  using Word = unsigned;
  using Sum = float;
  static constexpr int depth = 16;

  template <class SharedTile>
  __device__ __forceinline__ static void read(Word (&words)[4], SharedTile& tile, bool of_a,
                                              int across, int k) {
    const Halves half(of_a, threadIdx.x % warp_size / 8);
    const int row = threadIdx.x % 8;
    ldmatrix_x4<!SharedTile::k_major>(
        words, &tile.at(across + 8 * half.across + (SharedTile::k_major ? row : 0),
                        k + 8 * half.k + (SharedTile::k_major ? 0 : row)));
  }
};

using Warp = TensorWarp<64, Reader>;

extern "C" __global__ void __launch_bounds__(Warp::threads) gemm_mma(const GemmParams params) {
  MultistagePipeline<TileA, TileB, Warp>(params).run();
}
