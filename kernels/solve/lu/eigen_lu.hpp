#pragma once

#include "kernels/solve/lu/sparse.hpp"

namespace tilewright::sparse {

/// Each goes with a fill-reducing ordering.
enum class Pivoting {
  near_diagonal,  ///< Threshold pivoting that prefers the diagonal, in minimum degree (AMD) order.
  partial,        ///< In COLAMD order.
  shuffled,       ///< Partial pivoting fails only in special orders. A random one costs much fill.
};

/// One run of Eigen's SparseLU. A zero pivot is an InputError that names its column, and nothing
/// else is checked.
Lu factor_with(const Columns& columns, Pivoting pivoting);

}  // namespace tilewright::sparse
