// Step 3: register tiling. Each thread accumulates THREAD_M x THREAD_N elements of C.
//
// For each k it reads a short column of A and a short row of B from shared memory, in 16-byte
// vectors, and adds their outer product to its accumulators. At 8x8 that is 64 multiply-adds for 4
// reads, where `tiled` needs 128 reads, so the arithmetic units finally set the pace. Shared memory
// is double-buffered: the next tiles are loaded while the current ones are multiplied.
#include "kernels/gemm/detail/epilogue.cuh"
#include "kernels/gemm/detail/tile_loader.cuh"

// A warp's lanes form a 4x8 grid. The lanes of a row read the same vector of A, and those of a
// column the same vector of B, which shared memory broadcasts.
constexpr int lanes_down = 4;
constexpr int lanes_across = 8;
constexpr int warp_rows = lanes_down * THREAD_M;
constexpr int warp_cols = lanes_across * THREAD_N;
constexpr int warps_across = TILE_N / warp_cols;
constexpr int threads = TILE_M / THREAD_M * (TILE_N / THREAD_N);

// Asking for this many blocks per SM caps a thread at twice the registers that its accumulators
// take. Left alone, the compiler takes a few more, and occupancy drops by a whole block.
constexpr int accumulator_registers = THREAD_M * THREAD_N * ELEMENT_BYTES / 4;
constexpr int register_cap = accumulator_registers > 64 ? 256 : 128;
constexpr int resident_blocks = 65536 / (threads * register_cap);

using LoaderA = TileLoader<TILE_M, DEPTH, threads, !A_COLUMN_MAJOR>;
using LoaderB = TileLoader<TILE_N, DEPTH, threads, B_COLUMN_MAJOR>;

struct Stage {
  LoaderA::Tile a;
  LoaderB::Tile b;
};

/// A thread's elements of C. Its vectors are interleaved with those of the other lanes, so that
/// neighbouring lanes touch neighbouring addresses.
struct ThreadTile {
  int vector_row;
  int vector_col;
  AccumulatorRow<THREAD_N / vector_size, vector_size, lanes_across * vector_size> acc[THREAD_M] =
      {};

  __device__ ThreadTile() {
    const int warp = threadIdx.x / warp_size;
    const int lane = threadIdx.x % warp_size;
    vector_row = warp / warps_across * (warp_rows / vector_size) + lane / lanes_across;
    vector_col = warp % warps_across * (warp_cols / vector_size) + lane % lanes_across;
  }

  __device__ int row(int i) const {
    return (vector_row + i / vector_size * lanes_down) * vector_size + i % vector_size;
  }
};

/// The elements of A and B that a thread holds in registers for one k.
struct Fragments {
  Vector a[THREAD_M / vector_size];
  Vector b[THREAD_N / vector_size];
};

__device__ __forceinline__ Fragments read(const Stage& stage, int k, const ThreadTile& tile) {
  Fragments fragments;
#pragma unroll
  for (int i = 0; i < THREAD_M / vector_size; ++i) {
    fragments.a[i] = stage.a[k][tile.vector_row + i * lanes_down];
  }
#pragma unroll
  for (int j = 0; j < THREAD_N / vector_size; ++j) {
    fragments.b[j] = stage.b[k][tile.vector_col + j * lanes_across];
  }
  return fragments;
}

__device__ __forceinline__ void add_outer_product(ThreadTile& tile, const Fragments& fragments) {
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int j = 0; j < THREAD_N; ++j) {
      tile.acc[i].at[j / vector_size][j % vector_size] +=
          fragments.a[i / vector_size].at[i % vector_size] *
          fragments.b[j / vector_size].at[j % vector_size];
    }
  }
}

/// The main loop, over k in [begin, end). `Whole` tiles are loaded without bounds checks.
template <bool Whole>
__device__ __forceinline__ void accumulate(ThreadTile& tile, const GemmParams& params,
                                           Corner corner, Index begin, Index end) {
  if (begin >= end) return;
  auto& stages = shared_memory<Stage[2]>();
  LoaderA a(params.a, A_COLUMN_MAJOR, corner.row, begin);
  LoaderB b(params.b, B_COLUMN_MAJOR, corner.col, begin);
  const auto fetch = [&](Index k) {
    a.fetch<Whole>(k);
    b.fetch<Whole>(k);
  };
  const auto fill = [&](Stage& stage) {
    a.store(stage.a);
    b.store(stage.b);
  };

  fetch(begin);
  fill(stages[0]);
  __syncthreads();
  Fragments fragments = read(stages[0], 0, tile);

  int stage = 0;
  for (Index k = begin; k < end; k += DEPTH) {
    const bool more = k + DEPTH < end;
    if (more) fetch(k + DEPTH);
#pragma unroll
    for (int step = 1; step <= DEPTH; ++step) {
      // Reads run a step ahead of the arithmetic, so the last step already needs the other stage.
      if (step == DEPTH) {
        stage ^= 1;
        if (more) fill(stages[stage]);
        __syncthreads();
      }
      const Fragments ahead = read(stages[stage], step % DEPTH, tile);
      add_outer_product(tile, fragments);
      fragments = ahead;
    }
  }
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(threads, resident_blocks)
    gemm_registers(const GemmParams params) {
  const auto c = view<Real>(params.c);
  const Corner corner = tile_corner(c.cols, TILE_M, TILE_N);
  const Index depth = params.a.cols;
  const bool interior = c.contains(corner.row + TILE_M - 1, corner.col + TILE_N - 1) &&
                        vectors_aligned(view<const Real>(params.a)) &&
                        vectors_aligned(view<const Real>(params.b));
  const Index whole_depth = interior ? depth / DEPTH * DEPTH : 0;

  ThreadTile tile;
  accumulate<true>(tile, params, corner, 0, whole_depth);
  accumulate<false>(tile, params, corner, whole_depth, depth);

  // Epilogue: scale the accumulators and store them to C.
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
    tile.acc[i].write(params, corner.row + tile.row(i), corner.col + tile.vector_col * vector_size);
  }
}
