#include "kernels/solve/lu/forward_error.hpp"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <limits>

#include "kernels/solve/lu/host_room.hpp"
#include "kernels/solve/lu/norm_estimate.hpp"

namespace tilewright::sparse {
namespace {

using Vector = std::vector<double>;

constexpr double unit_roundoff = std::numeric_limits<double>::epsilon() / 2;
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double half_the_digits = 1e-8;
constexpr int most_refinements = 5;

Vector column_of(const Matrix& matrix, Index col) {
  Vector column(matrix.rows);
  for (Index row = 0; row < matrix.rows; ++row) column[row] = *address_of<double>(matrix, row, col);
  return column;
}

/// An exception cannot leave an OpenMP region, so a lack of memory must show before one starts.
void require_room_for_threads(int rows, Index vectors) {
  constexpr std::size_t vectors_a_thread = 12;
  const Index threads = vectors > 1 ? omp_get_max_threads() : 1;
  naming_the_task("bound the solution's error",
                  [&] { require_room(threads * vectors_a_thread * rows * sizeof(double)); });
}

Vector times(Vector left, const Vector& right) {
  std::ranges::transform(left, right, left.begin(), std::multiplies());
  return left;
}

}  // namespace

ForwardError::ForwardError(const Lu& lu, const std::optional<Columns>& matrix)
    : lu_(lu), matrix_(matrix), roundings_(lu.size(), 1) {
  if (matrix) {
    for (int j = 0; j < lu.size(); ++j) {
      for (const Term& term : (*matrix)[j]) ++roundings_[term.index];
    }
    return;
  }
  // A row of L U x has its own roundings, and the most that any of its terms from U x has.
  Vector upper(lu.size(), 1);
  for (int j = 0; j < lu.size(); ++j) {
    for (const Term& term : lu.above[j]) ++upper[term.index];
  }
  Vector inherited = upper;
  for (int j = 0; j < lu.size(); ++j) {
    for (const Term& term : lu.below[j]) {
      ++roundings_[lu.row_order[term.index]];
      inherited[term.index] = std::max(inherited[term.index], upper[j]);
    }
    roundings_[lu.row_order[j]] += inherited[j];
  }
}

ForwardError::Product ForwardError::product(const Vector& x) const {
  const int n = lu_.size();
  Product sums = {Vector(n), Vector(n)};
  const auto add = [&](const Columns::Column& column, double factor, double size) {
    for (const auto& [value, i] : column) {
      sums.values[i] += value * factor;
      sums.sizes[i] += std::abs(value) * size;
    }
  };
  if (matrix_) {
    for (int j = 0; j < n; ++j) add((*matrix_)[j], x[j], std::abs(x[j]));
    return sums;
  }
  for (int j = 0; j < n; ++j) {
    const double own = x[lu_.col_order[j]];
    sums.values[j] = lu_.diagonal[j] * own;
    sums.sizes[j] = std::abs(sums.values[j]);
    add(lu_.above[j], own, std::abs(own));
  }
  for (int j = n - 1; j >= 0; --j) add(lu_.below[j], sums.values[j], sums.sizes[j]);
  Product in_order = sums;
  for (int i = 0; i < n; ++i) {
    in_order.values[lu_.row_order[i]] = sums.values[i];
    in_order.sizes[lu_.row_order[i]] = sums.sizes[i];
  }
  return in_order;
}

Vector ForwardError::weights(const Vector& b, const Vector& x) const {
  double largest = 0;
  for (const double value : x) largest = std::max(largest, std::abs(value));
  auto [result, sizes] = product(x);
  for (int i = 0; i < lu_.size(); ++i) {
    // A subnormal number is rounded as coarsely as the least normal one.
    const double terms =
        sizes[i] == 0 ? 0 : std::max(sizes[i], 2 * std::numeric_limits<double>::min());
    const double rounding = unit_roundoff * roundings_[i] * terms + unit_roundoff * std::abs(b[i]);
    const double slack = std::abs(b[i] - result[i]) + rounding;
    result[i] = slack == 0 ? 0 : slack / largest;
    if (std::isnan(result[i])) result[i] = infinity;
  }
  return result;
}

// With W = diag(weights), that is the infinity norm of inverse(A) W, or the 1-norm of its
// transpose.
double ForwardError::weighted_inverse_norm(const Vector& weights) const {
  if (std::ranges::all_of(weights, [](double weight) { return weight == 0; })) return 0;
  return estimate_one_norm(
      lu_.size(), [&](const Vector& v) { return times(solve_transposed(lu_, v), weights); },
      [&](const Vector& v) { return solve_by_columns(lu_, times(v, weights)); });
}

double ForwardError::of(const Matrix& b, const Matrix& x) const {
  if (lu_.size() == 0) return 0;
  require_room_for_threads(lu_.size(), b.cols);
  const auto weights_of = [&](Index col) { return weights(column_of(b, col), column_of(x, col)); };
  const auto keep_larger = [](Vector& largest, const Vector& next) {
    std::ranges::transform(largest, next, largest.begin(), std::ranges::max);
  };

  // The bound grows with each weight. So the largest weights of all vectors give a bound for all of
  // them, at the cost of one residual each and a single estimate.
  Vector largest(lu_.size());
#pragma omp parallel if (b.cols > 1)
  {
    Vector own(lu_.size());
#pragma omp for nowait
    for (Index col = 0; col < b.cols; ++col) keep_larger(own, weights_of(col));
#pragma omp critical
    keep_larger(largest, own);
  }
  const double joint = weighted_inverse_norm(largest);
  if (joint < most_forward_error || b.cols == 1) return joint;

  // That can be several times any vector's own bound, so a refusal needs one vector whose own bound
  // is too large.
  std::atomic<bool> earned = false;
  double worst = 0;
#pragma omp parallel for reduction(max : worst)
  for (Index col = 0; col < b.cols; ++col) {
    if (earned) continue;
    worst = std::max(worst, weighted_inverse_norm(weights_of(col)));
    if (worst >= most_forward_error) earned = true;
  }
  return earned ? joint : worst;
}

// As in gerfs, a step must halve the componentwise backward error, or it is the last.
Vector ForwardError::refined(const Vector& b, Vector x) const {
  Vector best = x;
  double least_error = infinity;
  for (int step = 0; step <= most_refinements; ++step) {
    auto [residual, sizes] = product(x);
    double error = 0;
    for (int i = 0; i < lu_.size(); ++i) {
      residual[i] = b[i] - residual[i];
      if (!std::isfinite(residual[i])) return best;
      if (residual[i] != 0)
        error = std::max(error, std::abs(residual[i]) / (sizes[i] + std::abs(b[i])));
    }
    if (error < least_error) best = x;
    if (error <= unit_roundoff || error > least_error / 2) break;
    least_error = error;
    std::ranges::transform(x, solve_by_columns(lu_, residual), x.begin(), std::plus());
  }
  return best;
}

double ForwardError::after_refining(const Matrix& b, const Matrix& x) const {
  if (!lu_.needs_refinement) {
    if (const double bound = of(b, x); bound < half_the_digits) return bound;
  }
  require_room_for_threads(lu_.size(), b.cols);
#pragma omp parallel for if (b.cols > 1)
  for (Index col = 0; col < b.cols; ++col) {
    const Vector better = refined(column_of(b, col), column_of(x, col));
    for (Index row = 0; row < x.rows; ++row) *address_of<double>(x, row, col) = better[row];
  }
  return of(b, x);
}

double ForwardError::of_better_trial() const {
  const auto bound_for = [&](Vector b) {
    Vector x = solve_by_columns(lu_, b);
    return after_refining({b.data(), lu_.size(), 1, 1}, {x.data(), lu_.size(), 1, 1});
  };
  // Unknowns that are all alike suit one scaling of the columns, and a random right-hand side
  // suits the others. Both follow the scale of the rows.
  const Vector b = product(random_vector(4, lu_.size())).values;
  const double alike = bound_for(b);
  const double random = bound_for(times(b, random_vector(5, lu_.size())));
  return std::min(alike, random);
}

// A computed x solves (A + E) x = b exactly, where the rounding of the factorization and that of
// the substitutions each add at most eps k abs(L) abs(U) to abs(E). So the error is at most
// abs(inverse(A)) abs(E) abs(x), and relative to |x| that is largest where x is all ones. This
// covers both the matrix's condition and the growth of its factors.
double ForwardError::of_any_solve(const Lu& lu) {
  constexpr int scaling_roundings = 4;  // The variants divide the factors by the pivots first.
  const std::optional<Columns> no_matrix;
  const ForwardError of_factors(lu, no_matrix);
  Vector weights = of_factors.product(Vector(lu.size(), 1)).sizes;
  for (int i = 0; i < lu.size(); ++i)
    weights[i] *= 2 * unit_roundoff * (of_factors.roundings_[i] + scaling_roundings);
  return of_factors.weighted_inverse_norm(weights);
}

}  // namespace tilewright::sparse
