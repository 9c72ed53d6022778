// The number type of a product, and the last step that all its kernels share.
#pragma once

#include "kernels/prelude.cuh"

#if ELEMENT_BYTES == 4
using Real = float;
#else
using Real = double;
#endif

// A transposed operand is the caller's matrix read as column-major. Each case is compiled apart.
#ifndef A_COLUMN_MAJOR
#define A_COLUMN_MAJOR false
#endif
#ifndef B_COLUMN_MAJOR
#define B_COLUMN_MAJOR false
#endif

/// The new value of an element of C. With a beta of 0 the old one is not read: it may be NaN.
__device__ inline Real scaled(Real sum, const Real& old, const Operands& operands) {
  const auto alpha = static_cast<Real>(operands.alpha);
  const auto beta = static_cast<Real>(operands.beta);
  return beta == 0 ? alpha * sum : alpha * sum + beta * old;
}
