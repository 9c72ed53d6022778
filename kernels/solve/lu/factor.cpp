// Sparse LU with the sparsest pivoting that proves stable on the matrix at hand.
#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "kernels/solve/lu/dense_rows.hpp"
#include "kernels/solve/lu/eigen_lu.hpp"
#include "kernels/solve/lu/host_room.hpp"
#include "kernels/solve/lu/singularity.hpp"
#include "tilewright/error.hpp"

namespace tilewright::sparse {
namespace {

/// The largest errors (see `Candidate::flaw`) that a trial solve may show. With pivots near the
/// diagonal, other right-hand sides may fare far worse than the trial did.
constexpr double most_partial_flaw = most_backward_error / 4;
constexpr double most_diagonal_flaw = most_backward_error / 50;

/// Partial pivoting of the transpose, to which the sizes of rows make no difference.
Lu factor_along_rows(const Columns& columns) {
  Lu lu = factor_with(columns.transposed(), Pivoting::partial);
  std::swap(lu.row_order, lu.col_order);
  std::swap(lu.below, lu.above);
  lu.below = lu.below.transposed();
  lu.above = lu.above.transposed();
  lu.below.transform([&](double value, int /*row*/, int col) { return value / lu.diagonal[col]; });
  lu.above.transform([&](double value, int row, int /*col*/) { return value * lu.diagonal[row]; });
  return lu;
}

std::vector<double> residual_of(const Columns& columns, std::vector<double> b,
                                const std::vector<double>& x) {
  for (int j = 0; j < columns.size(); ++j) {
    for (const auto& [value, i] : columns[j]) b[i] -= value * x[j];
  }
  return b;
}

struct TrialErrors {
  double whole;
  double worst_row;  ///< The largest residual of a row, relative to that row's own terms.
};

/// The solution is known, since a large one would hide the growth of the factors. Factors that need
/// refinement get one step of it.
TrialErrors trial_solve(const Columns& columns, const Lu& lu, const std::vector<double>& exact) {
  std::vector<double> b(lu.size());
  for (int j = 0; j < lu.size(); ++j) {
    for (const auto& [value, i] : columns[j]) b[i] += value * exact[j];
  }
  std::vector<double> x = solve_by_columns(lu, b);
  if (lu.needs_refinement)
    std::ranges::transform(x, solve_by_columns(lu, residual_of(columns, b, x)), x.begin(),
                           std::plus());

  TrialErrors errors = {backward_error(columns, b, x), 0};
  const std::vector<double> residual = residual_of(columns, b, x);
  std::vector<double> terms(lu.size());
  for (int j = 0; j < lu.size(); ++j) {
    for (const auto& [value, i] : columns[j]) terms[i] += std::abs(value * x[j]);
  }
  for (int i = 0; i < lu.size(); ++i)
    errors.worst_row = std::max(errors.worst_row, std::abs(residual[i]) / terms[i]);
  return errors;
}

struct Candidate {
  Lu lu;
  double error;  ///< The backward error of a trial.
  double flaw;   ///< That, or more if some row fares much worse.
};

Candidate candidate(const Columns& columns, Lu lu) {
  std::vector<double> x = random_vector(1, lu.size());
  const TrialErrors even = trial_solve(columns, lu, x);
  // A norm is blind to small rows, so each row must also hold by itself, if less tightly. That can
  // be asked only of unknowns in their proper scale: all alike, or else as their columns say.
  constexpr double row_allowance = 1000;
  if (even.worst_row / row_allowance <= even.whole) return {std::move(lu), even.whole, even.whole};
  std::ranges::transform(x, columns.largest_magnitudes(), x.begin(), std::divides());
  const double worst_row = std::min(even.worst_row, trial_solve(columns, lu, x).worst_row);
  return {std::move(lu), even.whole, std::max(even.whole, worst_row / row_allowance)};
}

/// Pivots off the diagonal spoil a symmetric ordering, so it is for matrices that need few.
bool diagonal_is_nearly_full(const Columns& columns) {
  int zeros = 0;
  for (int j = 0; j < columns.size(); ++j) zeros += columns.diagonal_at(j) == 0 ? 1 : 0;
  return zeros <= columns.size() / 20;
}

/// Dense rows and columns cause no fill if they are eliminated last. But their entries then grow
/// with the matrix's size, and with its square where they cross. Iterative refinement makes up for
/// that, and costs far less than the fill of any other pivots.
std::optional<Lu> dense_rows_last(const Columns& columns) try {
  const std::vector<double> scales = dense_row_scales(columns);
  if (scales.empty() || !diagonal_is_nearly_full(columns)) return {};
  Candidate tried = candidate(columns, factor_with_row_scales(columns, scales));
  if (tried.flaw > most_diagonal_flaw) {
    tried.lu.needs_refinement = true;
    tried = candidate(columns, std::move(tried.lu));
  }
  if (tried.flaw > most_diagonal_flaw) return {};
  require_regular(columns, tried.lu);
  return std::move(tried.lu);
} catch (const InputError&) {
  return {};  // The growth may be to blame, and not the matrix.
}

/// Whether each pivot was the largest in its column, as partial pivoting would have chosen it. That
/// holds for a diagonally dominant matrix.
bool has_largest_pivots(const Lu& lu) {
  return std::ranges::max(lu.below.largest_magnitudes()) <= 1;
}

Lu stablest_factors(const Columns& columns) {
  std::optional<Candidate> best;
  const auto suffices = [&](const std::function<Lu()>& attempt, double most_flaw) {
    try {
      Candidate next = candidate(columns, attempt());
      if (!best || next.flaw < best->flaw) best = std::move(next);
    } catch (const InputError&) {
      return false;  // Growth can end in a pivot of zero too, so this proves nothing yet.
    }
    return best->flaw <= most_flaw;
  };
  const auto with = [&](Pivoting pivoting) {
    return [&columns, pivoting] { return factor_with(columns, pivoting); };
  };
  if (diagonal_is_nearly_full(columns) &&
      suffices(with(Pivoting::near_diagonal), most_partial_flaw) &&
      (best->flaw <= most_diagonal_flaw || has_largest_pivots(best->lu)))
    return std::move(best->lu);
  best.reset();
  if (!suffices(with(Pivoting::partial), most_partial_flaw))
    suffices([&] { return factor_along_rows(columns); }, most_partial_flaw);
  if (!best) {
    for (const double shift : {1e-13, 1e-8}) refuse_if_shift_finds_null_vector(columns, shift);
    return factor_with(columns, Pivoting::shuffled);
  }
  if (best->error > most_backward_error) suffices(with(Pivoting::shuffled), 0);
  return std::move(best->lu);
}

}  // namespace

Columns checked_matrix(Index size, std::span<const SparseEntry> entries) {
  require_each_column(size, entries);
  return naming_the_task("hold the matrix",
                         [&] { return columns_of(size, entries, "the matrix"); });
}

Lu factor(const Columns& matrix) {
  if (matrix.size() == 0) return {};
  for (int j = 0; j < matrix.size(); ++j) {
    if (matrix[j].empty()) refuse_singular(j, "is empty");
  }
  return naming_the_task("factor the matrix", [&] {
    if (std::optional<Lu> lu = dense_rows_last(matrix)) return std::move(*lu);
    Lu lu = stablest_factors(matrix);
    require_regular(matrix, lu);
    return lu;
  });
}

Lu factor(Index size, std::span<const SparseEntry> entries) {
  return factor(checked_matrix(size, entries));
}

}  // namespace tilewright::sparse
