#include "kernels/solve/lu/columns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/solve/lu/host_room.hpp"

namespace tilewright::sparse {

void Columns::reserve(Index columns, Index nonzeros) {
  require_room(columns * sizeof(Index) + nonzeros * (sizeof(int) + sizeof(double)));
  starts_.reserve(columns + 1);
  rows_.reserve(nonzeros);
  values_.reserve(nonzeros);
}

double Columns::diagonal_at(int col) const {
  for (const auto& [value, row] : (*this)[col]) {
    if (row == col) return value;
  }
  return 0;
}

std::vector<double> Columns::largest_magnitudes() const {
  std::vector<double> sizes(size());
  for (int col = 0; col < size(); ++col) {
    for (const Term& term : (*this)[col]) sizes[col] = std::max(sizes[col], std::abs(term.weight));
  }
  return sizes;
}

// This is a counting sort by row.
Columns Columns::transposed() const {
  Columns result;
  result.reserve(size(), nonzeros());
  result.starts_.resize(starts_.size());
  result.rows_.resize(rows_.size());
  result.values_.resize(values_.size());
  for (const int row : rows_) ++result.starts_[row + 1];
  std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());

  std::vector<Index> next = result.starts_;
  for (int col = 0; col < size(); ++col) {
    for (const auto& [value, row] : (*this)[col]) {
      result.rows_[next[row]] = col;
      result.values_[next[row]++] = value;
    }
  }
  return result;
}

}  // namespace tilewright::sparse
