#pragma once

#include "kernels/gemm/detail/hopper/split_rule.cuh"

inline float scale_of(unsigned largest) {
  return __builtin_ldexpf(1, -tilewright::unscaling_exponent(largest));
}

inline void split_pair(float first, float second, unsigned& heads, unsigned& tails) {
  const _Float16 high[2] = {_Float16(first), _Float16(second)};
  const _Float16 low[2] = {_Float16(first - float(high[0])), _Float16(second - float(high[1]))};
  __builtin_memcpy(&heads, high, sizeof heads);
  __builtin_memcpy(&tails, low, sizeof tails);
}
