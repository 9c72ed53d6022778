// Runs after each panel's GEMM, and carries the leading bits of C into the coarse parts beside it.
// panel_total.cuh explains why. A thread loads all its elements before it stores any, so that
// enough loads are in flight to keep memory busy.
#include "kernels/detail/prelude.cuh"
#include "kernels/gemm/detail/panel_total.cuh"

using tilewright::PanelTotal;

extern "C" __global__ void __launch_bounds__(THREADS)
    gemm_panel_carry(const tilewright::GemmParams params) {
  const Index cols = params.c.cols;
  const Index count = params.c.rows * cols;
  const Index first = Index{blockIdx.x} * ITEMS * THREADS + threadIdx.x;

  PanelTotal totals[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; ++i) {
    const Index at = first + i * THREADS;
    if (at < count) totals[i] = PanelTotal::load(params, at / cols, at % cols);
  }
#pragma unroll
  for (int i = 0; i < ITEMS; ++i) {
    const Index at = first + i * THREADS;
    if (at < count) totals[i].store(params, at / cols, at % cols);
  }
}
