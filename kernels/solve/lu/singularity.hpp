// Finds a dependent column of a singular matrix. Both checks throw as `refuse_singular` does.
#pragma once

#include "kernels/solve/lu/sparse.hpp"

namespace tilewright::sparse {

/// For a matrix whose factorization met a zero pivot. `shift` is relative to the entries' sizes.
void refuse_if_shift_finds_null_vector(const Columns& columns, double shift);

/// For a matrix that has factors, which rounding alone may have given it.
void require_regular(const Columns& columns, const Lu& lu);

}  // namespace tilewright::sparse
