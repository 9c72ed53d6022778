// A square, sparse matrix on the host, and its triangular factors.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "kernels/solve/lu/columns.hpp"
#include "tilewright/solve.hpp"

namespace tilewright::sparse {

/// Sorts each column by row, adds duplicates up and drops zeros. Throws an InputError that names an
/// entry that lies outside or is not finite.
Columns columns_of(Index size, std::span<const SparseEntry> entries, std::string_view name);
/// Throws as `refuse_singular` does if a column has no entry. It takes no more memory than the
/// entries do, whatever size is claimed.
void require_each_column(Index size, std::span<const SparseEntry> entries);
[[noreturn]] void refuse_singular(Index col, std::string_view fault);

/// Row `row_order[i]` and column `col_order[j]` of the matrix are row i and column j of L U.
/// The terms of a column are in no particular order.
struct Lu {
  Columns below{};  ///< L, without its ones.
  Columns above{};  ///< U, without its diagonal.
  std::vector<double> diagonal{};
  std::vector<int> row_order{};
  std::vector<int> col_order{};
  /// Whether a solution is backward stable only after iterative refinement with the matrix.
  bool needs_refinement = false;

  int size() const { return static_cast<int>(diagonal.size()); }
  Index nonzeros() const { return size() + below.nonzeros() + above.nonzeros(); }
};

/// These throw InputError, or OutOfMemory. A `matrix` is one that `checked_matrix` has made.
Columns checked_matrix(Index size, std::span<const SparseEntry> entries);
Lu factor(const Columns& matrix);
Lu factor(Index size, std::span<const SparseEntry> entries);
Lu lu_of_triangles(Index size, std::span<const SparseEntry> lower,
                   std::span<const SparseEntry> upper);
Lu lu_of_table(Index size, std::span<const SparseEntry> table, TableForm form);

/// The loop that defines the operation, and that every variant is checked against.
std::vector<double> solve_by_columns(const Lu& lu, std::span<const double> b);
/// Solves with the transpose of the matrix: first with that of U, and then with that of L.
std::vector<double> solve_transposed(const Lu& lu, std::span<const double> b);

/// |b - A x| / (|A| |x| + |b|) in the infinity norm. It is infinite if x is not finite.
double backward_error(const Columns& matrix, std::span<const double> b, std::span<const double> x);
/// The same where only the factors are known, with |L| |U| for |A|.
double backward_error(const Lu& lu, std::span<const double> b, std::span<const double> x);

inline constexpr double most_backward_error = 1e-13;

/// The same on every machine: of either sign, with a size from 0.5 to 1 and a full mantissa.
double random_value(int seed, Index index);
std::vector<double> random_vector(int seed, Index size);

/// The susceptance matrix of a made-up power grid: a meshed core, with radial feeders on it.
std::vector<SparseEntry> grid_network(int size);

}  // namespace tilewright::sparse
