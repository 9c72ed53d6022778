// For host data: the copy engine uploads each tile, and the kernel's stores are zero-copy.
//
// The copy engine is slow on short rows, and a tile cannot have long rows both before and after it
// is transposed. A kernel's stores to pinned host memory do not mind short rows, so tiles can be
// wide. But a full grid's stores would starve the uploads of PCIe bandwidth. So this is a
// persistent kernel of a few blocks.
#include "kernels/transpose/detail/host_tile.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    transpose_paced(const TransposeParams params) {
  transpose_to_host(params);
}
