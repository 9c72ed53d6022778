// Step 1: each thread splits its index into the axes, and moves one element.
//
// Threads follow the output, so the stores coalesce. Unless the innermost axis stays, the loads of
// a warp touch 32 sectors, as in the naive transpose. There is also a new cost: a 64-bit division
// for each axis of each element, which alone keeps the kernel far from the memory's speed.
#include "kernels/permute/detail/params.cuh"
#include "kernels/transpose/detail/element.cuh"

extern "C" __global__ void __launch_bounds__(THREADS)
    permute_naive(const tilewright::PermuteParams params) {
  const Index count = params.elements();
  const Index stride = Index{gridDim.x} * THREADS;
  for (Index element = Index{blockIdx.x} * THREADS + threadIdx.x; element < count;
       element += stride) {
    Index from = 0;
    Index to = 0;
    Index rest = element;
    for (int i = 0; i < params.rank; ++i) {
      const Index place = rest % params.axis[i].length;
      rest /= params.axis[i].length;
      from += place * params.axis[i].in_stride;
      to += place * params.axis[i].out_stride;
    }
    static_cast<Element*>(params.out)[to] = static_cast<const Element*>(params.in)[from];
  }
}
