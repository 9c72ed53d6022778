// Factors that the user brings, in any of their forms.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "kernels/solve/lu/host_room.hpp"
#include "kernels/solve/lu/sparse.hpp"
#include "tilewright/error.hpp"

namespace tilewright::sparse {
namespace {

/// Sorts a matrix's entries into the three parts of an Lu, as they stand.
Lu parts_of(const Columns& columns) {
  const int n = columns.size();
  Lu lu = {.diagonal = std::vector<double>(n), .row_order = std::vector<int>(n)};
  std::iota(lu.row_order.begin(), lu.row_order.end(), 0);
  lu.col_order = lu.row_order;
  Index below = 0;
  for (int j = 0; j < n; ++j) {
    for (const Term& term : columns[j]) below += term.index > j ? 1 : 0;
  }
  require_room(columns.nonzeros() * (sizeof(double) + sizeof(int)));
  lu.below.reserve(n, below);
  lu.above.reserve(n, columns.nonzeros() - below);
  for (int j = 0; j < n; ++j) {
    for (const Term& term : columns[j]) {
      if (term.index == j) lu.diagonal[j] = term.weight;
      if (term.index != j) (term.index > j ? lu.below : lu.above).add(term);
    }
    lu.below.end_column();
    lu.above.end_column();
  }
  return lu;
}

void require_pivots(const std::vector<double>& diagonal, std::string_view name) {
  for (Index j = 0; j < std::ssize(diagonal); ++j) {
    if (!std::isnormal(diagonal[j]))
      refuse_singular(j, fmt::format("has {} on the diagonal of {}", diagonal[j], name));
  }
}

void require_empty(const Columns& part, std::string_view name) {
  for (int j = 0; j < part.size(); ++j) {
    if (part[j].empty()) continue;
    throw InputError(
        fmt::format("row {}, column {} of {} is on the wrong side of the diagonal: give a triangle",
                    (*part[j].begin()).index + 1, j + 1, name));
  }
}

}  // namespace

Lu lu_of_triangles(Index size, std::span<const SparseEntry> lower,
                   std::span<const SparseEntry> upper) {
  require_each_column(size, upper);
  Lu left = parts_of(columns_of(size, lower, "the lower factor"));
  Lu lu = parts_of(columns_of(size, upper, "the upper factor"));
  require_empty(left.above, "the lower factor");
  require_empty(lu.below, "the upper factor");
  lu.below = std::move(left.below);

  if (left.diagonal != std::vector<double>(size)) {
    require_pivots(left.diagonal, "the lower factor");
    // L's diagonal moves over to U.
    lu.below.transform(
        [&](double value, int /*row*/, int col) { return value / left.diagonal[col]; });
    lu.above.transform(
        [&](double value, int row, int /*col*/) { return value * left.diagonal[row]; });
    for (int j = 0; j < lu.size(); ++j) lu.diagonal[j] *= left.diagonal[j];
  }
  require_pivots(lu.diagonal, "the upper factor");
  return lu;
}

Lu lu_of_table(Index size, std::span<const SparseEntry> table, TableForm form) {
  require_each_column(size, table);
  Lu lu = parts_of(columns_of(size, table, "the table"));
  require_pivots(lu.diagonal, "the table");
  if (form == TableForm::zollenkopf) {
    for (double& pivot : lu.diagonal) pivot = 1 / pivot;
    lu.below.transform([](double value, int /*row*/, int /*col*/) { return -value; });
    lu.above.transform(
        [&](double value, int row, int /*col*/) { return value * -lu.diagonal[row]; });
  }
  return lu;
}

}  // namespace tilewright::sparse
