// The split-K reduction of the sliced-K kernels. It adds up the blocks' partial sums, which are
// stacked in `a`, in a fixed order, and runs the epilogue. It is launched early, and several lanes
// share an element, because a small C may have hundreds of partial sums and few elements.
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/epilogue.cuh"
#include "kernels/gemm/detail/sliced/layout.cuh"

extern "C" __global__ void __launch_bounds__(256) gemm_sliced_reduce(const GemmParams params) {
  const auto count = unsigned(params.c.rows * params.c.cols);
  const int slices = unsigned(params.a.rows) / unsigned(params.c.rows);
  const int sharing = tilewright::lanes_for_each_sum(slices);
  const int per_warp = warp_size / sharing;
  const int lane = threadIdx.x % warp_size;
  const unsigned element =
      (blockIdx.x * blockDim.x + threadIdx.x) / warp_size * per_warp + lane % per_warp;
  const unsigned row = element / unsigned(params.c.cols);
  const unsigned col = element % unsigned(params.c.cols);
  const Real* const partials = static_cast<const Real*>(params.a.data) + element;
  wait_for_previous_kernel();

  // Adding hundreds of partial sums as floats would lose more accuracy than computing them did.
  double total = 0;
  constexpr int batch = 8;
#pragma unroll 1
  for (int first = lane / per_warp; element < count && first < slices; first += batch * sharing) {
    Real loaded[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const int slice = first + i * sharing;
      loaded[i] = slice < slices ? partials[Index{slice} * count] : 0;
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) total += loaded[i];
  }
  for (int distance = per_warp; distance < warp_size; distance *= 2)
    total += __shfl_xor_sync(0xffffffff, total, distance);
  if (lane < per_warp) epilogue(params, row, col, Real(total));
}
