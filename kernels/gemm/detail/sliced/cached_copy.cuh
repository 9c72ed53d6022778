// A 16-byte cp.async that goes through the L1, for data that many blocks of an SM read.
#pragma once

#include "kernels/gemm/detail/async_copy.cuh"

__device__ __forceinline__ void cp_async_cached(void* shared, const void* global, int valid) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))), "l"(global),
                 "r"(valid)
               : "memory");
}
