// For f32split with a small or thin C, or with no room for the scratch of `split`: `dmma` on
// floats, which a warp converts to double as it reads them.
//
// `split` first rewrites A and B, and a small C reuses them too little to repay that. cuBLAS also
// uses a fine split-K there, which is more accurate than `split` can be. Here every multiplication
// is exact, and only the whole sum is rounded to a float.
#include "kernels/gemm/detail/double_warp.cuh"

extern "C" __global__ void __launch_bounds__(Warp::threads) gemm_widened(const GemmParams params) {
  MultistagePipeline<TileA, TileB, Warp>(params).run();
}
