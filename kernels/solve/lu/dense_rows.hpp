// A dense row, such as a constraint on the sum of all unknowns, gathers a term from every column
// that is eliminated. It soon outweighs the diagonal and is chosen as a pivot, which spreads its
// nonzeros to thousands of other rows. Scaling it down keeps it for the end.
#pragma once

#include <vector>

#include "kernels/solve/lu/sparse.hpp"

namespace tilewright::sparse {

/// A power of two for each row, which makes a dense one weigh about as much as the diagonal when
/// all its terms add up. It is empty unless a few rows or columns, and only a few, are dense.
std::vector<double> dense_row_scales(const Columns& matrix);

/// The factors of the matrix itself, with the pivots that its scaled rows give near the diagonal.
Lu factor_with_row_scales(Columns matrix, const std::vector<double>& scales);

}  // namespace tilewright::sparse
