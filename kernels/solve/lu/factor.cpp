// Sparse LU by Eigen, with the sparsest pivoting that proves stable on the matrix at hand.
#include <Eigen/SparseLU>
#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

#include "io/quantities.hpp"
#include "kernels/solve/lu/sparse.hpp"
#include "tilewright/error.hpp"

namespace tilewright::sparse {
namespace {

using EigenMatrix = Eigen::SparseMatrix<double>;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;

/// Rounding leaves a singular matrix a tiny pivot more often than a zero, and then about this
/// condition number or more.
constexpr double singular_condition = 1e15;

/// The matrix is ordered before Eigen sees it, so that one SparseLU serves every ordering.
struct AsGiven {
  void operator()(const EigenMatrix& matrix, Permutation& order) const {
    order.setIdentity(matrix.cols());
  }
};

enum class Pivoting {
  near_diagonal,
  partial,
  along_rows,  ///< Partial pivoting of the transpose, to which the sizes of rows make no
               ///< difference.
  shuffled,    ///< Partial pivoting fails only in special orders. A random one costs much fill.
};

/// Column j of the matrix goes to `places[j]`, and so does row j.
EigenMatrix to_eigen(const Columns& columns, const Permutation& places) {
  std::vector<Eigen::Triplet<double>> triplets;
  for (int j = 0; j < places.size(); ++j) {
    for (const auto& [value, i] : columns[j])
      triplets.emplace_back(places.indices()[i], places.indices()[j], value);
  }
  EigenMatrix matrix(places.size(), places.size());
  matrix.setFromTriplets(triplets.begin(), triplets.end());
  return matrix;
}

Permutation fill_reducing_places(const Columns& columns, Pivoting pivoting) {
  Permutation order;
  order.setIdentity(std::ssize(columns));
  if (pivoting == Pivoting::shuffled) {
    std::stable_sort(order.indices().begin(), order.indices().end(),
                     [](int i, int j) { return random_value(0, i) < random_value(0, j); });
    return order;
  }
  const EigenMatrix matrix = to_eigen(columns, order);
  if (pivoting != Pivoting::near_diagonal) {
    Eigen::COLAMDOrdering<int>()(matrix, order);
    return order;
  }
  Eigen::AMDOrdering<int>()(matrix, order);
  return order.inverse();  // Eigen's two orderings point opposite ways.
}

std::vector<int> order_of(const Permutation& places) {
  const Permutation order = places.inverse();
  return {order.indices().begin(), order.indices().end()};
}

Lu factor_with(const Columns& columns, Pivoting pivoting) {
  const Permutation places = fill_reducing_places(columns, pivoting);
  Eigen::SparseLU<EigenMatrix, AsGiven> eigen;
  eigen.isSymmetric(pivoting == Pivoting::near_diagonal);
  eigen.setPivotThreshold(pivoting == Pivoting::near_diagonal ? 0.001 : 1);
  eigen.compute(to_eigen(columns, places));
  const std::vector<int> col_order = order_of(eigen.colsPermutation() * places);

  // Only the message tells of every failure. It counts the permuted columns, from 1.
  if (const std::string failure = eigen.lastErrorMessage(); !failure.empty()) {
    if (failure.find("ZERO COLUMN") == std::string::npos)
      throw OutOfMemory("the host has no room for the matrix's factors");
    refuse_singular(col_order.at(parse_integer(failure.substr(failure.rfind(' ') + 1)) - 1),
                    "is a combination of other columns");
  }

  // Eigen keeps U's diagonal blocks among L's supernodes.
  std::vector<SparseEntry> table;
  const auto add = [&]<class Part>(const Part& part, int j) {
    for (typename Part::InnerIterator entry(part, j); entry; ++entry)
      table.push_back({entry.row(), j, entry.value()});
  };
  for (int j = 0; j < places.size(); ++j) {
    add(eigen.matrixL().m_mapL, j);
    add(eigen.matrixU().m_mapU, j);
  }
  for (const auto& [row, col, value] : table) {
    if (!std::isfinite(value) || (row == col && !std::isnormal(value)))
      refuse_singular(col_order[col], "leaves the range of a double when it is factored");
  }
  Lu lu = lu_of_table(places.size(), table, TableForm::lu);
  lu.row_order = order_of(eigen.rowsPermutation() * places);
  lu.col_order = col_order;
  return lu;
}

Columns transpose_of(const Columns& columns) {
  Columns rows(columns.size());
  for (int j = 0; j < std::ssize(columns); ++j) {
    for (const auto& [value, i] : columns[j]) rows[i].push_back({value, j});
  }
  return rows;
}

Lu transpose_of(const Lu& lu) {
  Lu result = {transpose_of(lu.above), transpose_of(lu.below), lu.diagonal, lu.col_order,
               lu.row_order};
  for (int j = 0; j < lu.size(); ++j) {
    for (Term& term : result.below[j]) term.weight /= lu.diagonal[j];
    for (Term& term : result.above[j]) term.weight *= lu.diagonal[term.index];
  }
  return result;
}

/// The largest magnitude in each column.
std::vector<double> sizes_of(const Columns& columns) {
  std::vector<double> sizes(columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (const Term& term : columns[j]) sizes[j] = std::max(sizes[j], std::abs(term.weight));
  }
  return sizes;
}

struct TrialErrors {
  double whole;
  double worst_row;  ///< The largest residual of a row, relative to that row's own terms.
};

/// The solution is known, since a large one would hide the growth of the factors.
TrialErrors trial_solve(const Columns& columns, const Lu& lu, const std::vector<double>& exact) {
  std::vector<double> b(lu.size());
  for (int j = 0; j < lu.size(); ++j) {
    for (const auto& [value, i] : columns[j]) b[i] += value * exact[j];
  }
  const std::vector<double> x = solve_by_columns(lu, b);
  TrialErrors errors = {backward_error(columns, b, x), 0};
  std::vector<double> terms(lu.size());
  for (int j = 0; j < lu.size(); ++j) {
    for (const auto& [value, i] : columns[j]) {
      b[i] -= value * x[j];
      terms[i] += std::abs(value * x[j]);
    }
  }
  for (int i = 0; i < lu.size(); ++i)
    errors.worst_row = std::max(errors.worst_row, std::abs(b[i]) / terms[i]);
  return errors;
}

struct Candidate {
  Lu lu;
  double error;  ///< The backward error of a trial.
  double flaw;   ///< That, or more if some row fares much worse.
};

Candidate candidate(const Columns& columns, Pivoting pivoting) {
  Lu lu = pivoting == Pivoting::along_rows
              ? transpose_of(factor_with(transpose_of(columns), pivoting))
              : factor_with(columns, pivoting);
  std::vector<double> x = random_vector(1, lu.size());
  const TrialErrors even = trial_solve(columns, lu, x);
  // A norm is blind to small rows, so each row must also hold by itself, if less tightly. That can
  // be asked only of unknowns in their proper scale: all alike, or else as their columns say.
  constexpr double row_allowance = 1000;
  std::ranges::transform(x, sizes_of(columns), x.begin(), std::divides());
  const double worst_row = std::min(even.worst_row, trial_solve(columns, lu, x).worst_row);
  return {std::move(lu), even.whole, std::max(even.whole, worst_row / row_allowance)};
}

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

/// The column with the zero pivot need not be the dependent one, which may have taken its row with
/// a pivot of pure rounding error. A slightly shifted matrix has factors, which give a null vector.
void refuse_if_shift_finds_null_vector(const Columns& columns, double shift) {
  const std::vector<double> col_sizes = sizes_of(columns);
  const std::vector<double> row_sizes = sizes_of(transpose_of(columns));
  Columns shifted = columns;
  std::vector<double> x = random_vector(2, std::ssize(columns));
  for (int j = 0; j < std::ssize(columns); ++j) {
    const double row_size = row_sizes[j] == 0 ? col_sizes[j] : row_sizes[j];
    shifted[j].push_back({shift * random_value(1, j) * std::min(col_sizes[j], row_size), j});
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

Lu stablest_factors(const Columns& columns, bool diagonal_is_full) {
  std::optional<Candidate> best;
  const auto suffices = [&](Pivoting pivoting, double most_flaw) {
    try {
      Candidate next = candidate(columns, pivoting);
      if (!best || next.flaw < best->flaw) best = std::move(next);
    } catch (const InputError&) {
      return false;  // Growth can end in a pivot of zero too, so this proves nothing yet.
    }
    return best->flaw <= most_flaw;
  };
  if (diagonal_is_full && suffices(Pivoting::near_diagonal, most_backward_error / 50))
    return std::move(best->lu);
  best.reset();  // Other right-hand sides may fare far worse with it than the trial did.
  if (!suffices(Pivoting::partial, most_backward_error / 4))
    suffices(Pivoting::along_rows, most_backward_error / 4);
  if (!best) {
    for (const double shift : {1e-13, 1e-8}) refuse_if_shift_finds_null_vector(columns, shift);
    return factor_with(columns, Pivoting::shuffled);
  }
  if (best->error > most_backward_error) suffices(Pivoting::shuffled, 0);
  return std::move(best->lu);
}

/// How far rounding in the factors moves each element of L U x, in epsilons, with those signs.
std::vector<double> rounding_of_product(const Lu& lu, const std::vector<double>& x,
                                        std::vector<double> signs) {
  std::vector<double> sizes(lu.size());
  for (int j = 0; j < lu.size(); ++j) {
    const double own = x[lu.col_order[j]];
    sizes[j] = lu.diagonal[j] * own;
    for (const auto& [value, i] : lu.above[j]) sizes[i] = std::hypot(sizes[i], value * own);
  }
  for (int j = lu.size() - 1; j >= 0; --j) {
    for (const auto& [value, i] : lu.below[j]) sizes[i] = std::hypot(sizes[i], value * sizes[j]);
  }
  for (int i = 0; i < lu.size(); ++i)
    signs[lu.row_order[i]] = std::copysign(sizes[i], signs[lu.row_order[i]]);
  return signs;
}

/// Inverse iteration on the factors' own rounding, so that the scale of rows and columns cancels.
/// If it blows up, the vector is one that the matrix maps to zero, and its largest element names a
/// dependent column.
void require_regular(const Columns& columns, const Lu& lu) {
  const std::vector<double> col_sizes = sizes_of(columns);
  // In a matrix of equal entries, roundings add up and do not cancel. So they get the worst signs.
  std::vector<double> signs = random_vector(3, lu.size());
  std::ranges::transform(signs, col_sizes, signs.begin(), std::multiplies());
  signs = solve_by_columns(transpose_of(lu), signs);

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

}  // namespace

Lu factor(Index size, std::span<const SparseEntry> entries) {
  require_each_column(size, entries);
  const Columns columns = columns_of(size, entries, "the matrix");
  if (size == 0) return {};
  Index on_diagonal = 0;
  for (int j = 0; j < size; ++j) {
    if (columns[j].empty()) refuse_singular(j, "is empty");
    on_diagonal += std::ranges::count(columns[j], j, &Term::index);
  }

  // Pivots off the diagonal spoil a symmetric ordering, so it is for matrices that need few.
  Lu lu = stablest_factors(columns, on_diagonal >= size - size / 20);
  require_regular(columns, lu);
  return lu;
}

}  // namespace tilewright::sparse
