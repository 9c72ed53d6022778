// Tensor Memory Accelerator (TMA) loads. One instruction copies a 2D tile, which CUDA calls a box,
// from global to shared memory. Ours are 64 rows of 128 bytes.
#pragma once

#include "kernels/detail/prelude.cuh"
#include "kernels/gemm/detail/hopper/arguments.cuh"
#include "kernels/gemm/detail/hopper/mbarrier.cuh"

using tilewright::box_cols;
using tilewright::box_row_bytes;
using tilewright::box_rows;
using tilewright::TensorMap;

/// The L2 eviction policy for data that will not be used again, which should leave the cache first.
__device__ inline unsigned long long evict_first() {
  unsigned long long policy;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  return policy;
}

#define TMA_LOAD "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"

/// TMA swizzles each row's 16-byte chunks by the row number to avoid bank conflicts, and zero-fills
/// beyond the matrix. The swizzle depends on the address and repeats every 1,024 bytes.
struct alignas(1024) TmaBox {
  unsigned char bytes[box_rows][box_row_bytes];

  /// Starts the load. Its bytes count towards the transaction count of `barrier`. With several
  /// `Blocks` it is a multicast: one read of the L2 fills this box and signals `barrier` in each
  /// block of the cluster.
  ///
  /// A box that is not `streamed` gets no cache hint at all. With an explicit evict_normal policy,
  /// some GEMMs took a third longer.
  template <int Blocks = 1>
  __device__ void load(const TensorMap& map, int row, int col, Mbarrier& barrier, bool streamed) {
#define ISSUE(instruction)                                                               \
  asm volatile(instruction                                                               \
               :                                                                         \
               : "r"(shared_address(this)), "l"(&map), "r"(col), "r"(row),               \
                 "r"(shared_address(&barrier)),                                          \
                 "h"(static_cast<unsigned short>((1 << Blocks) - 1)), "l"(evict_first()) \
               : "memory")
    if (Blocks == 1 && !streamed) {
      ISSUE(TMA_LOAD " [%0], [%1, {%2, %3}], [%4];");
    } else if (Blocks == 1) {
      ISSUE(TMA_LOAD ".L2::cache_hint [%0], [%1, {%2, %3}], [%4], %6;");
    } else if (!streamed) {
      ISSUE(TMA_LOAD ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;");
    } else {
      ISSUE(TMA_LOAD ".multicast::cluster.L2::cache_hint [%0], [%1, {%2, %3}], [%4], %5, %6;");
    }
#undef ISSUE
  }
};

/// True in one lane of the warp. Unlike a test of the lane's number, this tells the compiler that a
/// single thread goes on, so it needs no loop around each TMA instruction.
__device__ inline bool elect_one() {
  unsigned elected;
  asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }"
               : "=r"(elected));
  return elected != 0;
}

/// Fetches a descriptor into TMA's cache, so that its first use does not wait for memory.
__device__ inline void prefetch(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" : : "l"(&map) : "memory");
}

/// Dynamic shared memory, aligned for the swizzle. The launch must allow for the padding.
template <class T>
__device__ T& aligned_shared_memory() {
  return *reinterpret_cast<T*>(shared_pool + -shared_address(shared_pool) % alignof(TmaBox));
}
