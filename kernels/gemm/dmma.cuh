// Step 5, for f64: the multistage pipeline of `pipelined`, with tensor cores (mma.sync).
//
// On a data-centre GPU they multiply doubles twice as fast as the FMA units, and as accurately. One
// instruction does 1,024 multiply-adds for the warp, and needs only six numbers from each lane.
#include "kernels/gemm/detail/double_warp.cuh"

extern "C" __global__ void __launch_bounds__(Warp::threads) gemm_dmma(const GemmParams params) {
  MultistagePipeline<TileA, TileB, Warp>(params).run();
}
