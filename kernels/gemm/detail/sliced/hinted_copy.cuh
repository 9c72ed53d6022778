// Copies of 16 bytes (cp.async) that tell the caches how the data will be used.
#pragma once

#include "kernels/gemm/detail/async_copy.cuh"

/// This copy goes through the L1, for data that many blocks of an SM read.
__device__ __forceinline__ void cp_async_cached(void* shared, const void* global, int valid) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2;"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))), "l"(global),
                 "r"(valid)
               : "memory");
}

/// Data that is `read_once` is marked to leave the L2 first. So it replaces its own earlier lines,
/// and not others, which may have to be written back to memory.
__device__ __forceinline__ void cp_async_streamed(void* shared, const void* global, int valid,
                                                  bool read_once) {
  asm volatile(
      "{ .reg .pred once; .reg .b64 policy; setp.ne.u32 once, %3, 0;"
      "  createpolicy.fractional.L2::evict_first.b64 policy;"
      "  @once cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, policy;"
      "  @!once cp.async.cg.shared.global [%0], [%1], 16, %2; }"
      :
      : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))), "l"(global), "r"(valid),
        "r"(unsigned{read_once})
      : "memory");
}
