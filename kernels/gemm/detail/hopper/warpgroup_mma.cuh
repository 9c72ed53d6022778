// wgmma: a warpgroup (four warps) multiplies 64 rows of A by 64 to 256 columns of B, over 16 values
// of k, straight from shared memory. It is asynchronous, so the accumulators must not be touched
// until after `wgmma_wait`.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/hopper/tma.cuh"

constexpr int warpgroup_threads = 4 * warp_size;
constexpr int k_steps = box_cols / 16;  ///< wgmma instructions per box.

/// The matrix descriptor that tells wgmma where one step of k lies in shared memory.
template <bool KMajor>
__device__ __forceinline__ unsigned long long descriptor(const TmaBox& first, int k_step) {
  constexpr unsigned long long next_box = sizeof(TmaBox) / 16;  // Unused if K-major.
  constexpr unsigned long long next_eight_rows = 8 * box_row_bytes / 16;
  constexpr unsigned long long swizzle_of_128_bytes = 1;
  constexpr int step_bytes = (KMajor ? box_row_bytes : sizeof(TmaBox)) / k_steps;
  const unsigned start = shared_address(&first) % (1 << 18) / 16 + k_step * (step_bytes / 16);
  return start | next_box << 16 | next_eight_rows << 32 | swizzle_of_128_bytes << 62;
}

// PTX needs each accumulator register named. Operands 0 to 2 are the descriptors and `add`.
#define REGISTERS_64                                                                              \
  "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, " \
  "%23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define REGISTERS_128                                                                       \
  REGISTERS_64                                                                              \
  ", %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, " \
  "%52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define REGISTERS_192                                                                       \
  REGISTERS_128                                                                             \
  ", %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, " \
  "%84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define REGISTERS_256                                                                          \
  REGISTERS_192                                                                                \
  ", %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, "      \
  "%113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, " \
  "%128, %129, %130"
#define ACC_4(i) "+f"(at[i][0]), "+f"(at[i][1]), "+f"(at[i][2]), "+f"(at[i][3])
#define ACC_16(i) ACC_4(i), ACC_4(i + 1), ACC_4(i + 2), ACC_4(i + 3)
#define ACC_32(i) ACC_16(8 * i), ACC_16(8 * i + 4)

// The transpose flags come after the accumulators, so their operand numbers depend on the width.
#define WGMMA(cols, transposes, ...)                                                       \
  asm volatile(                                                                            \
      "{ .reg .pred add; setp.ne.u32 add, %2, 0;"                                          \
      "wgmma.mma_async.sync.aligned.m64n" #cols "k16.f32." PTX_HALF_TYPE "." PTX_HALF_TYPE \
      " {" REGISTERS_##cols "}, %0, %1, add, 1, 1, " transposes "; }"                      \
      : "+l"(a), "+l"(b), "+r"(add), __VA_ARGS__                                           \
      : "n"(int{!AKMajor}), "n"(int{!BKMajor}))

/// Issues one wgmma. Each warp gets 16 rows of the result. An `add` of 0 overwrites the
/// accumulator.
template <bool AKMajor, bool BKMajor, int Cols>
__device__ __forceinline__ void wgmma_async(Accumulator<Cols>& acc, const TmaBox& a_box, int a_step,
                                            const TmaBox& b_box, int b_step, unsigned add = 1) {
  unsigned long long a = descriptor<AKMajor>(a_box, a_step);
  unsigned long long b = descriptor<BKMajor>(b_box, b_step);
  auto& at = acc.at;
  if constexpr (Cols == 64) WGMMA(64, "%35, %36", ACC_32(0));
  if constexpr (Cols == 128) WGMMA(128, "%67, %68", ACC_32(0), ACC_32(1));
  if constexpr (Cols == 192) WGMMA(192, "%99, %100", ACC_32(0), ACC_32(1), ACC_32(2));
  if constexpr (Cols == 256) WGMMA(256, "%131, %132", ACC_32(0), ACC_32(1), ACC_32(2), ACC_32(3));
}

/// Keeps the compiler from moving any other use of the accumulator registers across this point.
template <int Cols>
__device__ __forceinline__ void fence_registers(Accumulator<Cols>& acc) {
#pragma unroll
  for (int i = 0; i < Cols / 2; ++i) asm volatile("" : "+f"(acc.at[i / 4][i % 4]) : : "memory");
}

/// A group of wgmma instructions starts with a fence, which orders earlier register accesses before
/// it, and ends with a commit.
__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" : : : "memory");
}
__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" : : : "memory");
}

/// Waits until at most the `Latest` most recent of this warp's groups are pending.
template <int Latest>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" : : "n"(Latest) : "memory");
}
