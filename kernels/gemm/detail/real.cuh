// The number types of a GEMM: Element in memory, and Real for the accumulators.
#pragma once

#include "kernels/detail/prelude.cuh"
#include "kernels/gemm/detail/params.cuh"

using tilewright::GemmParams;

#if ELEMENT_BYTES == 2
#include "kernels/gemm/detail/half_precision.cuh"
using Element = HalfPrecision;
using Real = float;
#elif ELEMENT_BYTES == 4
using Element = float;
using Real = float;
#else
using Element = double;
using Real = double;
#endif

#if ELEMENT_BYTES > 2
#define PTX_HALF_TYPE "f16"  // Floats reach the 16-bit tensor cores as FP16 pieces.
#endif

// A transposed operand is the caller's matrix read as column-major. Each case is compiled apart.
#ifndef A_COLUMN_MAJOR
#define A_COLUMN_MAJOR false
#endif
#ifndef B_COLUMN_MAJOR
#define B_COLUMN_MAJOR false
#endif

/// What rounding a double to a float loses. Split-K passes it on as one more partial sum, so that a
/// result that is summed in f64 is rounded only once, however k is cut.
__device__ inline float remainder_of(double sum) {
  const auto rounded = float(sum);
  const bool is_finite = rounded - rounded == 0;
  return is_finite ? float(sum - rounded) : 0;
}

/// Consecutive elements of a row, aligned so that one vector instruction loads or stores them.
template <class T, int Count>
struct alignas(sizeof(T) * Count) AlignedArray {
  T at[Count];
};
