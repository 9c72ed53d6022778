// The multistage pipeline, the main loop of the cp.async variants. Shared memory is a circular
// buffer of STAGES tiles of A and B, of which one is multiplied while the others are being loaded.
#pragma once

#include "kernels/gemm/detail/shared_tile.cuh"

template <class TileA, class TileB>
struct Stage {
  TileA a;
  TileB b;
};

/// A tile that overhangs an edge of C needs bounds checks on its loads, which slow it by up to
/// half. So it moves back until it fits. It then overlaps its neighbour, and both store the same
/// values there, which is harmless unless C is read. A 16-bit tile stays, since it must remain
/// aligned.
__device__ inline WorkTile moved_inside(WorkTile work, const GemmParams& params) {
  if (ELEMENT_BYTES == 2 || params.beta != 0) return work;
  const Index last_row = params.c.rows - TILE_M;
  const Index last_col = params.c.cols - TILE_N;
  if (last_row >= 0 && work.corner.row > last_row) work.corner.row = last_row;
  if (last_col >= 0 && work.corner.col > last_col) work.corner.col = last_col;
  return work;
}

/// `Warp::read(stage, k)` loads the register fragments for `Warp::depth` values of k, `multiply`
/// adds their product to the accumulators, and `write` is the epilogue.
template <class TileA, class TileB, class Warp>
class MultistagePipeline {
 public:
  __device__ __forceinline__ explicit MultistagePipeline(const GemmParams& params,
                                                         unsigned tile = blockIdx.x)
      : params_(params),
        work_(moved_inside(TileScheduler<TILE_M, TILE_N>(params)[tile], params)),
        a_(params.a, work_.corner.row, params.c.rows, work_.first_k),
        b_(params.b, work_.corner.col, params.c.cols, work_.first_k),
        unfetched_(int(work_.end_k - work_.first_k)) {}

  __device__ __forceinline__ void run() {
    // Prologue: start loading all stages but one.
#pragma unroll 1
    for (free_stage_ = 0; free_stage_ < STAGES - 1; ++free_stage_) fetch<Fetch::guarded>(0);
    wait_for_oldest_stage();
    fragments_ = warp_.read(stage(0), 0);

    // All warps leave a barrier together, so the arithmetic units idle while they compute
    // addresses. Interior tiles need no bounds checks, so the compiler can interleave copies with
    // arithmetic.
    if (a_.has_whole_width() && b_.has_whole_width()) {
      if (a_.is_aligned() && b_.is_aligned()) {
        while (unfetched_ >= DEPTH) multiply_stage<Fetch::aligned>();
      } else if constexpr (ELEMENT_BYTES >= 4) {
        while (unfetched_ >= DEPTH) multiply_stage<Fetch::unaligned>();
      }
    }
    while (unfetched_ > -(STAGES - 1) * DEPTH) multiply_stage<Fetch::guarded>();
    warp_.write(params_, work_);
  }

 private:
  enum class Fetch { aligned, unaligned, guarded };

  static constexpr int steps = DEPTH / Warp::depth;

  __device__ static auto& stage(int number) {
    return shared_memory<Stage<TileA, TileB>[STAGES]>()[number];
  }

  /// Issues this step's copies into the free stage. Tensor core kernels have few warps to hide the
  /// copies behind, so they spread them over two steps.
  template <Fetch How>
  __device__ __forceinline__ void fetch(int step) {
    constexpr int pieces = How != Fetch::guarded && Warp::depth > 1 && steps > 1 ? 2 : 1;
    if (step >= pieces) return;
    if constexpr (How != Fetch::guarded) {
      a_.template fetch_piece<How == Fetch::aligned>(stage(free_stage_).a, step, pieces);
      b_.template fetch_piece<How == Fetch::aligned>(stage(free_stage_).b, step, pieces);
    } else if (unfetched_ > 0) {
      a_.fetch(stage(free_stage_).a, unfetched_);
      b_.fetch(stage(free_stage_).b, unfetched_);
    }
    if (step < pieces - 1) return;
    unfetched_ -= DEPTH;
    cp_async_commit();  // Even an empty group counts, so the number in flight stays fixed.
  }

  __device__ static void wait_for_oldest_stage() {
    cp_async_wait<STAGES - 2>();
    __syncthreads();
  }

  template <Fetch How>
  __device__ __forceinline__ void multiply_stage() {
#pragma unroll
    for (int step = 0; step < steps; ++step) {
      fetch<How>(step);
      // Fragments are read a step ahead, so the last step already needs the next stage. After this
      // barrier no warp reads the current stage, and it can be refilled.
      if (step == steps - 1) {
        wait_for_oldest_stage();
        free_stage_ = current_;
        current_ = current_ + 1 == STAGES ? 0 : current_ + 1;
      }
      const auto ahead = warp_.read(stage(current_), (step + 1) % steps * Warp::depth);
      warp_.multiply(fragments_);
      fragments_ = ahead;
    }
  }

  const GemmParams& params_;
  WorkTile work_;
  AsyncTileLoader<TileA, !A_COLUMN_MAJOR, Warp::threads> a_;
  AsyncTileLoader<TileB, B_COLUMN_MAJOR, Warp::threads> b_;
  int unfetched_;  ///< Values of k. It falls below zero while the pipeline drains.
  int current_ = 0;
  int free_stage_ = 0;
  Warp warp_;
  typename Warp::Fragments fragments_;
};
