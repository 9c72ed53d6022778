// The permute kernels' parameters. Host and device code both read this file.
#pragma once

#include "runtime/core/both_sides.cuh"
#include "runtime/core/matrix.cuh"

namespace tilewright {

constexpr int most_permute_axes = 8;

/// One axis, with its strides in elements.
struct PermuteAxis {
  Index length = 1;
  Index in_stride = 0;
  Index out_stride = 0;
};

/// A permutation is a copy between two arrays that have the same axes and different strides. The
/// axes are merged and in the output's order, with the innermost first. There is at least one, and
/// the output's strides are positive.
struct PermuteParams {
  using IsParams = void;

  const void* in = nullptr;
  void* out = nullptr;
  int rank = 0;
  PermuteAxis axis[most_permute_axes];

  TILEWRIGHT_BOTH_SIDES Index elements() const {
    Index count = 1;
    for (int i = 0; i < rank; ++i) count *= axis[i].length;
    return count;
  }
};

/// Division by a constant as a multiplication and a shift (Granlund and Montgomery, 1994). A GPU
/// has no integer divider, so `/` takes some twenty instructions. It is exact below 2^31.
struct Divisor {
  unsigned value = 1;
  unsigned multiplier = 1U << 31;
  unsigned shift = 0;

  Divisor() = default;
  TILEWRIGHT_BOTH_SIDES explicit Divisor(Index divisor) : value(static_cast<unsigned>(divisor)) {
    while ((1ULL << shift) < value) ++shift;
    multiplier = static_cast<unsigned>(((1ULL << (31 + shift)) + value - 1) / value);
  }

  /// Takes the lowest digit off a mixed-radix number: returns the remainder, and keeps the
  /// quotient.
  TILEWRIGHT_BOTH_SIDES unsigned take_digit(unsigned& number) const {
    const auto high = static_cast<unsigned>(1ULL * (2 * number) * multiplier >> 32);
    const unsigned digit = number - (high >> shift) * value;
    number = high >> shift;
    return digit;
  }
};

/// For `rows`: the same problem in units of 16-byte vectors.
struct RowsParams {
  using IsParams = void;

  PermuteParams vectors;
  Divisor length[most_permute_axes];
  unsigned count = 0;
};

}  // namespace tilewright
