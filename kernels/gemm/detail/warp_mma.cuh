// The warp-level tensor core instructions, from sm_80 up. mma.sync adds 16 rows of A times 8
// columns of B to one block of an Accumulator. All lanes of the warp must take part.
#pragma once

#include "kernels/gemm/detail/real.cuh"

#if ELEMENT_BYTES > 2

/// m16n8k8. A lane holds k = `lane_in_quad()` and that plus 4: of A in row `quad()` and 8 rows
/// down, and of B in column `quad()`.
__device__ __forceinline__ void mma_sync(double (&acc)[4], const double (&a)[4],
                                         const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(acc[0]), "+d"(acc[1]), "+d"(acc[2]), "+d"(acc[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(acc[i % 2 * 2]), "+d"(acc[i % 2 * 2 + 1])
        : "d"(a[i]), "d"(b[i / 2]));
  }
#endif
}

#endif

/// m16n8k16. Each 32-bit word holds two consecutive values of k. Word 0 of A is in row `quad()` and
/// word 1 is 8 rows down. Words 2 and 3 are 8 further along k, as is word 1 of B.
__device__ __forceinline__ void mma_sync(float (&acc)[4], const unsigned (&a)[4],
                                         const unsigned (&b)[2]) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32." PTX_HALF_TYPE "." PTX_HALF_TYPE
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

#if ELEMENT_BYTES == 2

/// Loads four 8x8 matrices from shared memory. Each lane gives the address of one of their 32 rows,
/// and gets two elements of each matrix: from row `quad()`, or with `Transpose` from that column.
template <bool Transpose>
__device__ __forceinline__ void ldmatrix_x4(unsigned (&words)[4], const Element* row) {
  const auto address = static_cast<unsigned>(__cvta_generic_to_shared(row));
  if constexpr (Transpose) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
}

#endif
