#include "kernels/solve/lu/singularity.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/solve/lu/eigen_lu.hpp"
#include "tilewright/error.hpp"

namespace tilewright::sparse {
namespace {

/// Rounding leaves a singular matrix a tiny pivot more often than a zero, and then about this
/// condition number or more.
constexpr double singular_condition = 1e15;

struct Largest {
  int col = 0;
  double size = 0;
};

/// The unknown that adds most to a product with the matrix.
Largest largest_of(const std::vector<double>& x, const std::vector<double>& col_sizes) {
  Largest largest;
  for (int j = 0; j < std::ssize(x); ++j) {
    const double size = std::isnan(x[j]) ? INFINITY : std::abs(x[j]) * col_sizes[j];
    if (size > largest.size) largest = {j, size};
  }
  return largest;
}

/// std::hypot, which is slow, is needed only where the squares overflow or underflow.
double root_sum_square(double x, double y) {
  const double squares = x * x + y * y;
  return std::isnormal(squares) ? std::sqrt(squares) : std::hypot(x, y);
}

/// How far rounding in the factors moves each element of L U x, in epsilons, with those signs.
std::vector<double> rounding_of_product(const Lu& lu, const std::vector<double>& x,
                                        std::vector<double> signs) {
  std::vector<double> sizes(lu.size());
  for (int j = 0; j < lu.size(); ++j) {
    const double own = x[lu.col_order[j]];
    sizes[j] = lu.diagonal[j] * own;
    for (const auto& [value, i] : lu.above[j]) sizes[i] = root_sum_square(sizes[i], value * own);
  }
  for (int j = lu.size() - 1; j >= 0; --j) {
    for (const auto& [value, i] : lu.below[j])
      sizes[i] = root_sum_square(sizes[i], value * sizes[j]);
  }
  for (int i = 0; i < lu.size(); ++i)
    signs[lu.row_order[i]] = std::copysign(sizes[i], signs[lu.row_order[i]]);
  return signs;
}

}  // namespace

// The column with the zero pivot need not be the dependent one, which may have taken its row with
// a pivot of pure rounding error. A slightly shifted matrix has factors, which give a null vector.
void refuse_if_shift_finds_null_vector(const Columns& columns, double shift) {
  const std::vector<double> col_sizes = columns.largest_magnitudes();
  const std::vector<double> row_sizes = columns.transposed().largest_magnitudes();
  Columns shifted;
  shifted.reserve(columns.size(), columns.nonzeros() + columns.size());
  std::vector<double> x = random_vector(2, columns.size());
  for (int j = 0; j < columns.size(); ++j) {
    const double row_size = row_sizes[j] == 0 ? col_sizes[j] : row_sizes[j];
    for (const Term& term : columns[j]) {
      if (term.index != j) shifted.add(term);
    }
    const double step = shift * random_value(1, j) * std::min(col_sizes[j], row_size);
    shifted.add({columns.diagonal_at(j) + step, j});
    shifted.end_column();
    x[j] *= row_size;
  }
  try {
    x = solve_by_columns(factor_with(shifted, Pivoting::partial), x);
  } catch (const InputError&) {
    return;
  }
  if (backward_error(columns, std::vector<double>(x.size()), x) < 1000 * shift)
    refuse_singular(largest_of(x, col_sizes).col, "is a combination of other columns");
}

// Inverse iteration on the factors' own rounding, so that the scale of rows and columns cancels.
// If it blows up, the vector is one that the matrix maps to zero, and its largest element names a
// dependent column.
void require_regular(const Columns& columns, const Lu& lu) {
  const std::vector<double> col_sizes = columns.largest_magnitudes();
  // In a matrix of equal entries, roundings add up and do not cancel. So they get the worst signs.
  std::vector<double> signs = random_vector(3, lu.size());
  std::ranges::transform(signs, col_sizes, signs.begin(), std::multiplies());
  signs = solve_transposed(lu, signs);

  std::vector<double> vector = random_vector(2, lu.size());
  std::ranges::transform(vector, col_sizes, vector.begin(), std::divides());
  constexpr int settling_rounds = 2;  // In these, growth still reflects the scale of the start.
  for (int round = 0; round <= settling_rounds; ++round) {
    vector = solve_by_columns(lu, rounding_of_product(lu, vector, signs));
    const auto [largest, growth] = largest_of(vector, col_sizes);
    if (std::isinf(growth) || (round == settling_rounds && growth > singular_condition))
      refuse_singular(largest, "is a combination of other columns, within rounding");
    for (double& value : vector) value /= growth;
  }
}

}  // namespace tilewright::sparse
