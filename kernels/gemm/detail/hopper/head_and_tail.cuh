// How split arithmetic turns floats into FP16 numbers.
#pragma once

#include "kernels/gemm/detail/hopper/split_rule.cuh"

/// The power of two that scales a line, given the bits of its largest magnitude.
__device__ inline float scale_of(unsigned largest) {
  const int exponent = tilewright::float_bias - tilewright::unscaling_exponent(largest);
  return __int_as_float(exponent << tilewright::float_fraction_bits);
}

/// Splits two adjacent values. Each result is a pair of FP16 numbers.
__device__ inline void split_pair(float first, float second, unsigned& heads, unsigned& tails) {
  asm("{ .reg .b16 low, high; .reg .f32 x, y;"
      "  cvt.rn.f16x2.f32 %0, %3, %2;"
      "  mov.b32 {low, high}, %0;"
      "  cvt.f32.f16 x, low; sub.f32 x, %2, x;"
      "  cvt.f32.f16 y, high; sub.f32 y, %3, y;"
      "  cvt.rn.f16x2.f32 %1, y, x; }"
      : "=&r"(heads), "=r"(tails)
      : "f"(first), "f"(second));
}
