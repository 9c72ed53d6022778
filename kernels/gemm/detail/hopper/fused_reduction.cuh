// The split-K reduction inside the GEMM kernel, which saves a second launch. Warps pass their
// accumulators to the same warp of another block through scratch, which stays in the L2. The sums
// form a fixed tree, so the result is deterministic.
//
// A block waits only for blocks with lower numbers. The GPU starts those first, so this cannot
// deadlock, even if other work leaves room for only a part of the grid.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/hopper/arguments.cuh"

/// One warp's accumulators in global memory, in the order that makes its accesses coalesce.
template <int Cols>
class PartialSums {
 public:
  __device__ __forceinline__ void publish(const Accumulator<Cols>& acc, unsigned long long ready) {
#pragma unroll
    for (int i = 0; i < Cols / 8; ++i)
      __stcg(&sums_[i][lane()], {acc.at[i][0], acc.at[i][1], acc.at[i][2], acc.at[i][3]});
    // The release covers the other lanes' stores too, because the barrier orders them before it.
    __syncwarp();
    if (lane() == 0)
      asm volatile("st.release.gpu.global.u64 [%0], %1;" : : "l"(&flag_), "l"(ready) : "memory");
  }

  __device__ __forceinline__ bool is_published(unsigned long long ready) const {
    unsigned long long seen;
    asm volatile("ld.acquire.gpu.global.u64 %0, [%1];" : "=l"(seen) : "l"(&flag_) : "memory");
    return seen == ready;
  }

  /// A CUDA graph replays the launch with the same value of `ready`, so the reader clears the flag.
  __device__ void clear() { flag_ = 0; }

  __device__ __forceinline__ void add_to(Accumulator<Cols>& acc) const {
#pragma unroll
    for (int i = 0; i < Cols / 8; ++i) {
      const float4 more = __ldcg(&sums_[i][lane()]);
      acc.at[i][0] += more.x;
      acc.at[i][1] += more.y;
      acc.at[i][2] += more.z;
      acc.at[i][3] += more.w;
    }
  }

  __device__ static int lane() { return threadIdx.x % warp_size; }

 private:
  float4 sums_[Cols / 8][warp_size];
  alignas(tilewright::flag_bytes) unsigned long long flag_;
};

/// Returns whether `acc` now holds the sum over all of k, which it does in the last slice's block.
/// `warp` counts the consumer warps.
template <int Cols>
__device__ __forceinline__ bool reduce_slices(Accumulator<Cols>& acc, const tilewright::Task& task,
                                              const tilewright::TmaParams& mapped, int warp) {
  using Sums = PartialSums<Cols>;
  constexpr int fan_in = tilewright::reduction_fan_in;
  constexpr int warps = TILE_M / tilewright::warp_rows;
  const auto of_earlier_slice = [&](int distance) -> Sums& {
    const int block = blockIdx.x - distance * CLUSTER;
    return static_cast<Sums*>(mapped.partial_sums)[block * warps + warp];
  };

  const int from_last = task.slices - 1 - task.slice;
  for (int step = 1; step < task.slices; step *= fan_in) {
    if (from_last % (step * fan_in) != 0) {
      of_earlier_slice(0).publish(acc, mapped.ready);
      return false;
    }
    const int children = min(fan_in - 1, task.slice / step);
    if (children == 0) continue;

    // The lanes poll different children, so that the waits overlap.
    Sums& polled = of_earlier_slice(min(Sums::lane() + 1, children) * step);
    while (!__all_sync(0xffffffff, polled.is_published(mapped.ready))) {
    }
    __syncwarp();
    if (Sums::lane() < children) polled.clear();
#pragma unroll 1
    for (int child = 1; child <= children; ++child) of_earlier_slice(child * step).add_to(acc);
  }
  return true;
}
