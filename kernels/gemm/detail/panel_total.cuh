// An element of C in split arithmetic, while the panels of host data are added to it. A plain float
// would be rounded at every panel, and so lose to a resident cuBLAS call that cuts k more coarsely.
//
// So it is kept in two parts, which together have 32 significant bits. The coarse part is the
// leading bits, as a bf16 beside the block of C. The fine part is the rest, and is C's own float.
// The GEMM kernel adds the next panel to that, and so needs to know nothing of all this.
#pragma once

#include "kernels/gemm/detail/params.cuh"
#include "runtime/core/both_sides.cuh"

namespace tilewright {

/// A bf16 is the upper half of a float.
using Bf16Bits = unsigned short;

struct PanelTotal {
  Bf16Bits coarse;
  float fine;

  TILEWRIGHT_BOTH_SIDES float rounded() const { return widened(coarse) + fine; }

  /// Moves the leading bits to the coarse part. The difference of two coarse parts of similar size
  /// is exact, so only the small new fine part is rounded. An infinity or a NaN has no parts.
  TILEWRIGHT_BOTH_SIDES PanelTotal carried() const {
    const float total = rounded();
    const auto leading = static_cast<Bf16Bits>(__builtin_bit_cast(unsigned, total) >> 16);
    if ((leading & exponent_mask) == exponent_mask) return {0, total};
    return {leading, (widened(coarse) - widened(leading)) + fine};
  }

  /// The first panel finds no coarse part.
  TILEWRIGHT_BOTH_SIDES static PanelTotal load(const GemmParams& x, Index row, Index col) {
    return {x.reads_sums ? at<Bf16Bits>(x.sums, row, col) : Bf16Bits{0}, at<float>(x.c, row, col)};
  }

  /// The last panel leaves the whole total in C.
  TILEWRIGHT_BOTH_SIDES void store(const GemmParams& x, Index row, Index col) const {
    const PanelTotal next = x.writes_sums ? carried() : PanelTotal{0, rounded()};
    if (x.writes_sums) at<Bf16Bits>(x.sums, row, col) = next.coarse;
    at<float>(x.c, row, col) = next.fine;
  }

 private:
  static constexpr Bf16Bits exponent_mask = 0x7f80;

  TILEWRIGHT_BOTH_SIDES static float widened(Bf16Bits bits) {
    return __builtin_bit_cast(float, unsigned{bits} << 16);
  }

  template <class T>
  TILEWRIGHT_BOTH_SIDES static T& at(const Matrix& matrix, Index row, Index col) {
    return static_cast<T*>(matrix.data)[row * matrix.stride + col];
  }
};

}  // namespace tilewright
