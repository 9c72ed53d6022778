// An asynchronous copy (cp.async) of 16 bytes or of a word, from global to shared memory.
#pragma once

#include "kernels/detail/cp_async.cuh"
#include "kernels/transpose/detail/vector.cuh"

/// The L2 cache fetches the whole line around the address. If a tile's edge cuts through that, DRAM
/// is still read only once, and the next tile hits in L2.
template <class T>
__device__ __forceinline__ void copy_async(T& shared, const T& global) {
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(&shared));
  const auto from = __cvta_generic_to_global(&global);
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" : : "r"(to), "l"(from));
  } else {
    asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], 4;" : : "r"(to), "l"(from));
  }
#else
  shared = global;
#endif
}
