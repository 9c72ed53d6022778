// For an innermost axis that stays innermost: whole rows are copied, 16 bytes at a time.
//
// Nothing is transposed, so loads and stores both coalesce with no shared memory. What is left of
// `naive` is its index arithmetic. Here that is done once for each vector, with multiplications in
// place of divisions, and a thread issues all its loads before it waits for the first.
//
// Every row of both tensors must consist of whole, aligned vectors.
#include "kernels/permute/detail/params.cuh"
#include "kernels/transpose/detail/vector.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    permute_rows(const tilewright::RowsParams params) {
  const unsigned first = blockIdx.x * (THREADS * VECTORS) + threadIdx.x;
  unsigned rest[VECTORS];
  Index from[VECTORS] = {};
  Index to[VECTORS] = {};
  // A thread past the end takes the last vector again, and does not store it.
#pragma unroll
  for (int v = 0; v < VECTORS; ++v)
    rest[v] = first + v * THREADS < params.count ? first + v * THREADS : params.count - 1;

#pragma unroll 1
  for (int i = 0; i < params.vectors.rank; ++i) {
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) {
      const unsigned place = params.length[i].take_digit(rest[v]);
      from[v] += place * params.vectors.axis[i].in_stride;
      to[v] += place * params.vectors.axis[i].out_stride;
    }
  }

  Vector staged[VECTORS];
#pragma unroll
  for (int v = 0; v < VECTORS; ++v)
    staged[v] = static_cast<const Vector*>(params.vectors.in)[from[v]];
#pragma unroll
  for (int v = 0; v < VECTORS; ++v) {
    if (first + v * THREADS < params.count)
      static_cast<Vector*>(params.vectors.out)[to[v]] = staged[v];
  }
}
