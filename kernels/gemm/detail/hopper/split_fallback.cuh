// The safe path of `split`, for data that does not suit FP16. It multiplies the original floats as
// doubles, like `widened`, so every product is exact and the sum is rounded to a float only once.
//
// It is launched after every `split`, and mostly has nothing to do. It is persistent so that only
// one wave of blocks has to find that out.
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/double_warp.cuh"
#include "kernels/gemm/detail/hopper/split_rule.cuh"

extern "C" __global__ void __launch_bounds__(Warp::threads)
    gemm_split_fallback(const GemmParams params) {
  wait_for_previous_kernel();
  if (takes_fp16(params)) return;

  const unsigned tiles = TileScheduler<TILE_M, TILE_N>(params).count();
  for (unsigned tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    MultistagePipeline<TileA, TileB, Warp>(params, tile).run();
    __syncthreads();  // The next tile's first copies overwrite stages that a warp may still read.
  }
}
