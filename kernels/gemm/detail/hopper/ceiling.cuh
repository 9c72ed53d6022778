// The peak throughput of wgmma, which bounds `wgmma` and `split`. This issues as many instructions
// as they would, on zeros in shared memory. Zeros draw little power, so the clock stays high.
#include "kernels/gemm/detail/hopper/warpgroup_mma.cuh"

constexpr int cols = 256;

struct Boxes {
  TmaBox a;
  TmaBox b[cols / box_rows];
};

extern "C" __global__ void __launch_bounds__(THREADS, 1) gemm_ceiling(const GemmParams params) {
  Boxes& boxes = aligned_shared_memory<Boxes>();
  for (int i = threadIdx.x; i < sizeof(Boxes) / sizeof(int); i += THREADS)
    reinterpret_cast<int*>(&boxes)[i] = 0;
  asm volatile("fence.proxy.async.shared::cta;" : : : "memory");
  __syncthreads();

  const Index multiply_adds =
      params.c.rows * params.c.cols * params.a.cols * (ELEMENT_BYTES == 4 ? 3 : 1);
  constexpr Index per_block = THREADS / warpgroup_threads * box_rows * cols * box_cols;
  Accumulator<cols> acc = {};
  fence_registers(acc);
  for (Index done = blockIdx.x * per_block; done < multiply_adds; done += gridDim.x * per_block) {
    wgmma_fence();
#pragma unroll
    for (int k_step = 0; k_step < k_steps; ++k_step)
      wgmma_async<true, true>(acc, boxes.a, k_step, boxes.b[0], k_step);
    wgmma_commit();
    wgmma_wait<1>();
  }
  wgmma_wait<0>();
  fence_registers(acc);
  if (acc.at[0][0] < 0) *static_cast<Element*>(params.c.data) = acc.at[0][0];
}
