// Step 7, for f32 on Hopper: three FP16 tensor core GEMMs in place of one on the FMA units (Ootomo
// and Yokota, 2022). The operands are split here, which is unrelated to split-K.
//
// FP16 keeps 11 of a float's 24 bits. So each operand is first written as a head plus a tail, both
// FP16, and A B is taken as tail x head + head x tail + head x head. The term that this leaves out
// is about the size of one rounding error. FP16 also has few exponents, so each row of A and column
// of B is scaled by a power of two, which the epilogue undoes. Where the data does not suit that
// (see split_rule.cuh), this kernel returns at once and split_fallback.cuh does the work.
//
// Tensor cores truncate when they accumulate, and that error would grow with k. So they accumulate
// only a batch of a few values of k, the small terms first. The FMA units, which round to nearest,
// add up a group of batches, and then carry that into the total with no further loss.
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/hopper/compensated_sum.cuh"
#include "kernels/gemm/detail/hopper/fused_reduction.cuh"
#include "kernels/gemm/detail/hopper/split_rule.cuh"
#include "kernels/gemm/detail/hopper/warp_specialized.cuh"

using TileAccumulator = Accumulator<TILE_N>;

__device__ inline float unscaling(unsigned largest) {
  const int exponent = tilewright::float_bias + tilewright::unscaling_exponent(largest);
  return __int_as_float(exponent << tilewright::float_fraction_bits);
}

/// Undoes the scales of a warp's rows, which start at (`row`, `col`) of C. Nothing is rounded.
__device__ __forceinline__ void unscale(TileAccumulator& acc, const GemmParams& params, Index row,
                                        Index col) {
  const tilewright::SplitScratch scratch(params);
  const float upper = unscaling(__ldg(&scratch.a.largest[row + quad()]));
  const float lower = unscaling(__ldg(&scratch.a.largest[row + quad() + 8]));
  const auto* const pairs = reinterpret_cast<const uint2*>(&scratch.b.largest[col]);
#pragma unroll
  for (int i = 0; i < TILE_N / 8; ++i) {
    const uint2 pair = __ldg(&pairs[4 * i + lane_in_quad()]);
    acc.at[i][0] *= upper * unscaling(pair.x);
    acc.at[i][1] *= upper * unscaling(pair.y);
    acc.at[i][2] *= lower * unscaling(pair.x);
    acc.at[i][3] *= lower * unscaling(pair.y);
  }
}

template <int BatchStages>
struct Consumer {
  static constexpr int depth = tilewright::split_depth;
  static constexpr int tail = k_steps / 2;  ///< The step of a box at which the tails start.

  __device__ static int stages_for(const Task& task) {
    return steps_of(task, BatchStages * depth) * BatchStages;
  }

  __device__ __forceinline__ static void run(const TmaParams& mapped, SharedStorage& storage,
                                             int warp) {
    ConsumerPipeline pipeline(storage);
    const int group = batches_per_group(mapped.params, BatchStages * depth);
    for_each_task(mapped, [&](const Task& task, Corner corner) {
      CompensatedSum sum(mapped.schedule.k);
      multiply(sum, pipeline, warp / 4, task, group);
      if (!reduce_slices(sum.parts, task, mapped, warp)) return;
      TileAccumulator acc = sum.rounded();
      unscale(acc, mapped.params, corner.row + warp * warp_rows, corner.col);
      acc.write(mapped.params, WorkTile{corner}, warp * warp_rows, 0);
    });
  }

  __device__ __forceinline__ static void multiply(CompensatedSum& sum, ConsumerPipeline& pipeline,
                                                  int warpgroup, const Task& task, int group) {
    TileAccumulator batch = {};
    for (int left = stages_for(task) / BatchStages; left > 0; left -= group) {
#pragma unroll 1
      for (int i = min(left, group); i > 0; --i) {
        multiply_batch(batch, pipeline, warpgroup);
        sum.add(batch);
      }
      // The last group needs no carry, unless other slices' sums are still to be added.
      if (left > group || task.slices > 1) sum.carry();
    }
  }

  __device__ __forceinline__ static void multiply_batch(TileAccumulator& batch,
                                                        ConsumerPipeline& pipeline, int warpgroup) {
    const Stage* taken[BatchStages];
#pragma unroll
    for (const Stage*& stage : taken) stage = &pipeline.wait();
    const auto start = [&](const Stage& stage, int a_step, int b_step, bool add) {
      wgmma_async<a_k_major, b_k_major>(batch, stage.a[warpgroup], a_step, stage.b[0], b_step, add);
    };

    fence_registers(batch);
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < BatchStages * tail; ++i) {
      start(*taken[i / tail], tail + i % tail, i % tail, i > 0);
      start(*taken[i / tail], i % tail, tail + i % tail, true);
    }
#pragma unroll
    for (int i = 0; i < BatchStages * tail; ++i) start(*taken[i / tail], i % tail, i % tail, true);
    wgmma_commit();
    wgmma_wait<0>();
    fence_registers(batch);

#pragma unroll
    for (int i = 0; i < BatchStages; ++i) pipeline.release();
  }
};

extern "C" __global__ void __cluster_dims__(CLUSTER, 1, 1) __launch_bounds__(threads, 1)
    gemm_split(const __grid_constant__ TmaParams mapped) {
  const GemmParams& params = mapped.params;
  allow_dependent_launch();
  wait_for_previous_kernel();
  if (!takes_fp16(params)) return;

  if (has_long_batches(params)) {
    run_warp_specialized<Consumer<2>>(mapped);
  } else {
    run_warp_specialized<Consumer<1>>(mapped);
  }
}
