// Step 6, for bf16 and f16 on Hopper: a persistent, warp-specialized kernel with TMA and wgmma.
//
// In `mma`, every element is copied by one thread and then read into registers by several. Here the
// Tensor Memory Accelerator (TMA) copies whole tiles, and wgmma reads them straight from shared
// memory. The warps only issue instructions, and keep one wgmma group queued behind the running
// one. A tile of C leaves through shared memory and TMA too, while the next one is computed.
//
// TMA needs rows that start on 16-byte boundaries, so other operands are repacked first.
#include "kernels/gemm/detail/hopper/fused_reduction.cuh"
#include "kernels/gemm/detail/hopper/tma_epilogue.cuh"
#include "kernels/gemm/detail/hopper/warp_specialized.cuh"

/// The main loop. The previous tile's epilogue overlaps it: `store_box(0)` to
/// `store_box(Boxes - 1)` are called while the tensor cores are busy, one in each of the first
/// steps.
template <int Boxes, class Function>
__device__ __forceinline__ void multiply(Accumulator<TILE_N>& acc, ConsumerPipeline& pipeline,
                                         int warpgroup, int steps, const Function& store_box) {
  fence_registers(acc);
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Stage& stage = pipeline.wait();
    wgmma_fence();
#pragma unroll
    for (int k_step = 0; k_step < k_steps; ++k_step)
      wgmma_async<a_k_major, b_k_major>(acc, stage.a[warpgroup], k_step, stage.b[0], k_step);
    wgmma_commit();
    // The previous group is now complete, so its stage can be refilled.
    wgmma_wait<1>();
    if (step > 0) pipeline.release();

    if (step >= Boxes) continue;
#pragma unroll
    for (int box = 0; box < Boxes; ++box) {
      if (step == min(box, steps - 1)) store_box(box);
    }
  }
  wgmma_wait<0>();
  fence_registers(acc);
  if (steps > 0) pipeline.release();
}

struct Consumer {
  static constexpr int depth = box_cols;

  __device__ static int stages_for(const Task& task) { return steps_of(task, depth); }

  __device__ __forceinline__ static void run(const TmaParams& mapped, SharedStorage& storage,
                                             int warp) {
    // The overlapped epilogue cannot read C or keep partial sums, and it needs steps of k to store
    // in.
    const GemmParams& x = mapped.params;
    x.beta == 0 && !x.reads_sums && !x.writes_sums && x.a.cols > 0
        ? run_with_overlap(mapped, storage, warp)
        : run_with_direct_stores(mapped, storage, warp);
  }

  __device__ __forceinline__ static void run_with_overlap(const TmaParams& mapped,
                                                          SharedStorage& storage, int warp) {
    if (threadIdx.x == warpgroup_threads && mapped.stores_by_tma) prefetch(mapped.c);
    ConsumerPipeline pipeline(storage);
    TmaEpilogue epilogue(mapped, reinterpret_cast<TmaEpilogue::Buffers*>(storage.epilogue)[warp]);
    for_each_task(mapped, [&](const Task& task, Corner corner) {
      Accumulator<TILE_N> acc = {};
      multiply<TmaEpilogue::boxes>(acc, pipeline, warp / 4, stages_for(task),
                                   [&](int box) { epilogue.store(box); });
      const bool is_whole = reduce_slices(acc, task, mapped, warp);
      epilogue.hold(acc, float(mapped.params.alpha),
                    is_whole ? int(corner.row) + warp * warp_rows : -1, int(corner.col));
    });
    epilogue.finish();
  }

  /// For an epilogue that reads C, or that keeps float sums between panels of host data.
  __device__ __forceinline__ static void run_with_direct_stores(const TmaParams& mapped,
                                                                SharedStorage& storage, int warp) {
    ConsumerPipeline pipeline(storage);
    for_each_task(mapped, [&](const Task& task, Corner corner) {
      Accumulator<TILE_N> acc = {};
      multiply<0>(acc, pipeline, warp / 4, stages_for(task), [](int) {});
      if (reduce_slices(acc, task, mapped, warp))
        acc.write(mapped.params, WorkTile{corner}, warp * warp_rows, 0);
    });
  }
};

extern "C" __global__ void __cluster_dims__(CLUSTER, 1, 1) __launch_bounds__(threads, 1)
    gemm_wgmma(const __grid_constant__ TmaParams mapped) {
  run_warp_specialized<Consumer>(mapped);
}
