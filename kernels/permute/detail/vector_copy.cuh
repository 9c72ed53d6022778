// An asynchronous copy (cp.async) of 16 bytes or of a word, from global to shared memory.
#pragma once

#include "kernels/detail/cp_async.cuh"
#include "kernels/transpose/detail/vector.cuh"

#ifndef HINT
#define HINT 0
#endif
#if HINT == 0
#define L2HINT ""
#elif HINT == 1
#define L2HINT ".L2::128B"
#else
#define L2HINT ".L2::256B"
#endif

template <class T>
__device__ __forceinline__ void copy_async(T& shared, const T& global) {
#if __CUDA_ARCH__ >= 800
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(&shared));
  const auto from = __cvta_generic_to_global(&global);
  if constexpr (sizeof(T) == 16) {
    asm volatile("cp.async.cg.shared.global" L2HINT " [%0], [%1], 16;" : : "r"(to), "l"(from));
  } else {
    asm volatile("cp.async.ca.shared.global" L2HINT " [%0], [%1], 4;" : : "r"(to), "l"(from));
  }
#else
  shared = global;
#endif
}
