// CUDA's keywords and intrinsics for the host compiler. It is force-included ahead of a kernel.
#pragma once

#include "builtins.hpp"

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// EmulatedKernel sets both before a launch.
extern "C" {
__global__ const tilewright::test::Builtins* emulated_builtins;
__global__ unsigned char (*emulated_shared_pool)[];
}

// The pool is on the heap, where AddressSanitizer guards both its ends. A static `__shared__` array
// would be private to each thread here; a local cannot be weak, so it fails to compile instead.
#define shared_pool (*emulated_shared_pool)
#define __shared__ __attribute__((weak))

#define threadIdx (emulated_builtins->thread_idx)
#define blockIdx (emulated_builtins->block_idx)
#define blockDim (emulated_builtins->block_dim)
#define gridDim (emulated_builtins->grid_dim)

inline void __syncthreads() { emulated_builtins->sync_threads(); }

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  unsigned long long bits = 0;
  static_assert(sizeof value <= sizeof bits);
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = emulated_builtins->shuffle_xor(mask, bits, distance);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}
