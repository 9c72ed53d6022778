#include "kernels/solve/lu/dense_rows.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/solve/lu/eigen_lu.hpp"

namespace tilewright::sparse {

std::vector<double> dense_row_scales(const Columns& matrix) {
  const int n = matrix.size();
  std::vector<int> lengths(n);
  std::vector<double> weights(n);
  for (int j = 0; j < n; ++j) {
    const double pivot = matrix.diagonal_at(j);
    for (const auto& [value, i] : matrix[j]) {
      ++lengths[i];
      if (pivot != 0) weights[i] += std::abs(value / pivot);
    }
  }
  const Index longest_sparse = std::max<Index>(100, 10 * matrix.nonzeros() / n);
  constexpr int most_halvings = 100;  // This keeps the scaled rows far from underflow.
  std::vector<double> scales(n, 1);
  int dense = 0;
  for (int i = 0; i < n; ++i) {
    if (std::max<Index>(lengths[i], matrix[i].size()) > longest_sparse) ++dense;
    if (lengths[i] > longest_sparse)
      scales[i] = std::ldexp(1.0, -std::clamp(std::ilogb(weights[i]), 0, most_halvings));
  }
  if (dense == 0 || dense > n / 100) return {};
  return scales;
}

// If S A = L U, then A = (inverse(S) L S) (inverse(S) U). Powers of two round nothing.
Lu factor_with_row_scales(Columns matrix, const std::vector<double>& scales) {
  matrix.transform([&](double value, int row, int /*col*/) { return value * scales[row]; });
  Lu lu = factor_with(matrix, Pivoting::near_diagonal);
  const auto scale = [&](int row) { return scales[lu.row_order[row]]; };
  lu.below.transform(
      [&](double value, int row, int col) { return value * (scale(col) / scale(row)); });
  lu.above.transform([&](double value, int row, int /*col*/) { return value / scale(row); });
  for (int j = 0; j < lu.size(); ++j) lu.diagonal[j] /= scale(j);
  return lu;
}

}  // namespace tilewright::sparse
