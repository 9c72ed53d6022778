// CUDA's keywords and intrinsics for the host compiler. It is force-included ahead of a kernel.
#pragma once

#include "builtins.hpp"

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __forceinline__ inline
#define __noinline__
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
inline void __barrier_sync(unsigned /*number*/) { __syncthreads(); }

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned lane) {
  unsigned long long bits = 0;
  static_assert(sizeof value <= sizeof bits);
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = emulated_builtins->shuffle(mask, bits, lane);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T>
T __ldcs(const T* address) {
  return *address;
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

/// Only one fibre runs at a time.
template <class T>
void atomicAdd(T* address, T value) {
  *address += value;
}

inline long long __float2ll_ru(float value) {
  return static_cast<long long>(__builtin_ceilf(value));
}
inline float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  return __shfl_sync(mask, value, threadIdx.x ^ distance);
}

template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance) {
  return __shfl_sync(mask, value, threadIdx.x + (threadIdx.x % 32 + distance < 32 ? distance : 0));
}

/// For a whole warp.
inline unsigned __ballot_sync(unsigned mask, bool vote) {
  unsigned votes = unsigned{vote} << threadIdx.x % 32;
  for (int distance = 1; distance < 32; distance *= 2)
    votes |= __shfl_xor_sync(mask, votes, distance);
  return votes;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long both = static_cast<unsigned long long>(high) << 32 | low;
  unsigned result = 0;
  for (int i = 0; i < 4; ++i) result |= (both >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned bits) {
  return (static_cast<unsigned long long>(high) << 32 | low) >> (bits & 31);
}

inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned long long>(a) * b >> 32;
}
