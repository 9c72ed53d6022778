#include "kernels/solve/lu/sparse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "kernels/solve/lu/host_room.hpp"
#include "runtime/core/random_bits.hpp"
#include "tilewright/error.hpp"

namespace tilewright::sparse {
namespace {

/// Afterwards the last term of each row holds the row's sum, and the others hold zero.
void add_duplicates_up(std::span<Term> column) {
  if (!std::ranges::is_sorted(column, {}, &Term::index))
    std::ranges::stable_sort(column, {}, &Term::index);
  for (std::size_t i = 1; i < column.size(); ++i) {
    if (column[i].index != column[i - 1].index) continue;
    column[i].weight += column[i - 1].weight;
    column[i - 1].weight = 0;
  }
}

double norm(std::span<const double> vector) {
  double largest = 0;
  for (const double value : vector)
    largest = std::isnan(value) ? INFINITY : std::max(largest, std::abs(value));
  return largest;
}

/// `sizes` holds the sum of each row's magnitudes.
double relative(std::span<const double> residual, std::span<const double> sizes,
                std::span<const double> b, std::span<const double> x) {
  if (std::isinf(norm(x)) || std::isinf(norm(residual))) return INFINITY;
  return norm(residual) == 0 ? 0 : norm(residual) / (norm(sizes) * norm(x) + norm(b));
}

}  // namespace

void refuse_singular(Index col, std::string_view fault) {
  throw InputError(fmt::format("the matrix is singular: column {} {}", col + 1, fault));
}

void require_each_column(Index size, std::span<const SparseEntry> entries) {
  std::vector<bool> seen(std::clamp<Index>(size, 0, std::ssize(entries) + 1));
  for (const SparseEntry& entry : entries) {
    if (entry.col < 0 || entry.col >= size) return;  // `columns_of` names it.
    if (entry.col < std::ssize(seen)) seen[entry.col] = true;
  }
  const auto empty = std::find(seen.begin(), seen.end(), false);
  if (empty != seen.end()) refuse_singular(empty - seen.begin(), "is empty");
}

Columns columns_of(Index size, std::span<const SparseEntry> entries, std::string_view name) {
  if (size < 0 || size > INT_MAX || entries.size() > INT_MAX) {
    throw InputError(fmt::format("{} has {} rows and {} entries: each must be from 0 to {}", name,
                                 size, entries.size(), INT_MAX));
  }
  const auto refuse = [&](Index row, Index col, const std::string& fault) {
    throw InputError(
        fmt::format("row {}, column {} of {} {}", row + 1ULL, col + 1ULL, name, fault));
  };
  for (const auto& [row, col, value] : entries) {
    if (row < 0 || row >= size || col < 0 || col >= size)
      refuse(row, col, fmt::format("lies outside its {0}x{0}", size));
  }
  // A counting sort by column. Each column's place moves from its start to its end.
  require_room(size * sizeof(Index) + entries.size() * sizeof(Term));
  std::vector<Index> places(size + 1);
  for (const SparseEntry& entry : entries) ++places[entry.col + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  std::vector<Term> terms(entries.size());
  for (const auto& [row, col, value] : entries)
    terms[places[col]++] = {value, static_cast<int>(row)};

  Columns columns;
  columns.reserve(size, std::ssize(entries));
  for (Index col = 0, start = 0; col < size; start = places[col++]) {
    const std::span<Term> column = std::span(terms).subspan(start, places[col] - start);
    add_duplicates_up(column);
    for (const auto& [value, row] : column) {
      if (!std::isfinite(value)) refuse(row, col, fmt::format("is {}: give finite numbers", value));
      if (value != 0) columns.add({value, row});
    }
    columns.end_column();
  }
  return columns;
}

std::vector<double> solve_by_columns(const Lu& lu, std::span<const double> b) {
  const int n = lu.size();
  std::vector<double> x(n);
  for (int i = 0; i < n; ++i) x[i] = b[lu.row_order[i]];
  for (int j = 0; j < n; ++j) {
    const double own = x[j];
    for (const auto& [value, i] : lu.below[j]) x[i] -= value * own;
  }
  for (int j = n - 1; j >= 0; --j) {
    const double own = x[j] /= lu.diagonal[j];
    for (const auto& [value, i] : lu.above[j]) x[i] -= value * own;
  }
  std::vector<double> solution(n);
  for (int j = 0; j < n; ++j) solution[lu.col_order[j]] = x[j];
  return solution;
}

std::vector<double> solve_transposed(const Lu& lu, std::span<const double> b) {
  std::vector<double> x(lu.size());
  const auto minus_product = [&](double sum, const Columns::Column& column) {
    for (const auto& [value, i] : column) sum -= value * x[i];
    return sum;
  };
  for (int j = 0; j < lu.size(); ++j)
    x[j] = minus_product(b[lu.col_order[j]], lu.above[j]) / lu.diagonal[j];
  std::vector<double> solution(lu.size());
  for (int j = lu.size() - 1; j >= 0; --j)
    solution[lu.row_order[j]] = x[j] = minus_product(x[j], lu.below[j]);
  return solution;
}

double backward_error(const Columns& matrix, std::span<const double> b, std::span<const double> x) {
  std::vector<double> residual(b.begin(), b.end());
  std::vector<double> sizes(b.size());
  for (int j = 0; j < matrix.size(); ++j) {
    for (const auto& [value, i] : matrix[j]) {
      residual[i] -= value * x[j];
      sizes[i] += std::abs(value);
    }
  }
  return relative(residual, sizes, b, x);
}

double backward_error(const Lu& lu, std::span<const double> b, std::span<const double> x) {
  const int n = lu.size();
  std::vector<double> product(n);
  std::vector<double> sizes(n);
  for (int j = 0; j < n; ++j) {
    const auto add = [&](double value, int i) {
      product[i] += value * x[lu.col_order[j]];
      sizes[i] += std::abs(value);
    };
    add(lu.diagonal[j], j);
    for (const auto& [value, i] : lu.above[j]) add(value, i);
  }
  for (int j = n - 1; j >= 0; --j) {
    for (const auto& [value, i] : lu.below[j]) {
      product[i] += value * product[j];
      sizes[i] += std::abs(value) * sizes[j];
    }
  }
  for (int i = 0; i < n; ++i) product[i] -= b[lu.row_order[i]];
  return relative(product, sizes, b, x);
}

double random_value(int seed, Index index) {
  const std::uint64_t bits = random_bits(seed, index);
  const double size = 0.5 + static_cast<double>(bits >> 12) * 0x1p-53;
  return (bits & 1) == 0 ? size : -size;
}

std::vector<double> random_vector(int seed, Index size) {
  std::vector<double> vector(size);
  for (Index i = 0; i < size; ++i) vector[i] = random_value(seed, i);
  return vector;
}

}  // namespace tilewright::sparse
