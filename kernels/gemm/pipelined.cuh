// Step 4, for f32: a multistage pipeline. cp.async loads tiles several stages ahead.
//
// A warp scheduler issues one instruction a cycle, so each that is not a multiply-add is a lost
// cycle. `registers` spends some on moving every tile through registers, and stalls when a load is
// late. Here a copy is one instruction that is awaited only stages later, and the registers that
// this frees hold 8x16 accumulators. For a small C, split-K keeps every SM busy.
#include "kernels/gemm/detail/epilogue.cuh"
#include "kernels/gemm/detail/multistage_pipeline.cuh"

using Float4 = AlignedArray<float, 4>;

constexpr int thread_m = THREAD_M;
constexpr int thread_n = THREAD_N;
constexpr int lanes_down = thread_m < thread_n ? 8 : 4;
constexpr int lanes_across = warp_size / lanes_down;
constexpr int warps_across = TILE_N / (lanes_across * thread_n);

// Both shared tiles have a row for each k, so a row-major A is transposed as it is copied.
using TileA = SharedTile<TILE_M, false, 4>;
using TileB = SharedTile<TILE_N, false, 4>;

class Warp {
 public:
  static constexpr int depth = 1;
  static constexpr int threads = TILE_M / thread_m * (TILE_N / thread_n);

  struct Fragments {
    Float4 a[thread_m / 4];
    Float4 b[thread_n / 4];
  };

  /// Shared memory serves 16-byte reads twice as fast when pairs of lanes read the same address. So
  /// every four lanes form a 2x2 square, which has such pairs for both A and B.
  __device__ Warp() {
    const int warp = threadIdx.x / warp_size;
    const int square = threadIdx.x % warp_size / 4;
    const int down = square / (lanes_across / 2) * 2 + threadIdx.x % 2;
    const int across = square % (lanes_across / 2) * 2 + threadIdx.x / 2 % 2;
    row_ = warp / warps_across * lanes_down * thread_m + 4 * down;
    col_ = warp % warps_across * lanes_across * thread_n + 4 * across;
  }

  __device__ __forceinline__ Fragments read(Stage<TileA, TileB>& stage, int k) const {
    Fragments fragments;
#pragma unroll
    for (int i = 0; i < thread_m / 4; ++i)
      fragments.a[i] = reinterpret_cast<const Float4&>(stage.a.at(row_ + 4 * lanes_down * i, k));
#pragma unroll
    for (int j = 0; j < thread_n / 4; ++j)
      fragments.b[j] = reinterpret_cast<const Float4&>(stage.b.at(col_ + 4 * lanes_across * j, k));
    return fragments;
  }

  /// The order is serpentine, so that each multiply-add reuses an operand of the one before it.
  __device__ __forceinline__ void multiply(const Fragments& fragments) {
#pragma unroll
    for (int i = 0; i < thread_m; ++i) {
#pragma unroll
      for (int step = 0; step < thread_n; ++step) {
        const int j = i % 2 == 0 ? step : thread_n - 1 - step;
        acc_[i].at[j / 4][j % 4] += fragments.a[i / 4].at[i % 4] * fragments.b[j / 4].at[j % 4];
      }
    }
  }

  __device__ __forceinline__ void write(const GemmParams& params, const WorkTile& work) {
#pragma unroll
    for (int i = 0; i < thread_m; ++i) {
      acc_[i].write(params, work.corner.row + row_ + i / 4 * 4 * lanes_down + i % 4,
                    work.corner.col + col_, work.slice);
    }
  }

 private:
  int row_;
  int col_;
  AccumulatorRow<thread_n / 4, 4, 4 * lanes_across> acc_[thread_m] = {};
};

// As in `registers`, a thread gets twice the registers that its accumulators take.
constexpr int resident_blocks = 65536 / (Warp::threads * 2 * thread_m * thread_n);

extern "C" __global__ void __launch_bounds__(Warp::threads, resident_blocks)
    gemm_pipelined(const GemmParams params) {
  MultistagePipeline<TileA, TileB, Warp>(params).run();
}
