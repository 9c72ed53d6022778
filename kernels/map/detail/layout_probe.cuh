// Compiled with debug information and never run. It declares a pointer to each of the function's
// types, so that the compiler describes their fields in the cubin. A variable of the type itself
// would not do, because one on the device cannot run a constructor.
#include "kernels/map/detail/call.cuh"

namespace tilewright {

template <auto Function>
using InOf = typename CallOf<Function>::In;
template <auto Function>
using OutOf = typename CallOf<Function>::Out;

}  // namespace tilewright

// The user's code must see the same macros as it does in the real kernel.
#undef __CUDACC_DEBUG__
#undef __CUDACC_RDC__
#include "kernels/map/function.cuh"

extern "C" {

__device__ tilewright::InOf<&map>* map_probe_in;
__device__ tilewright::OutOf<&map>* map_probe_out;

__global__ void map_probe(void** map_probe_addresses) {
  map_probe_addresses[0] = &map_probe_in;
  map_probe_addresses[1] = &map_probe_out;
}
}
