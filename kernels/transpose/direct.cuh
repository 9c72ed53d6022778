// For host data: zero-copy. The kernel reads and writes pinned host memory itself, over PCIe.
//
// It needs no device memory, and so no copies of small tiles, which wins under a tight memory
// limit. PCIe carries loads and stores at once, but a full grid would start with many megabytes of
// loads alone, and end with as many stores. So this is a persistent kernel, with only enough blocks
// to hide the latency.
#include "kernels/transpose/detail/host_tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    transpose_direct(const TransposeParams params) {
  transpose_to_host(params);
}
