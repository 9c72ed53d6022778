#include "kernels/solve/lu/norm_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/solve/lu/sparse.hpp"

namespace tilewright::sparse {
namespace {

constexpr int most_rounds = 5;

double one_norm(const std::vector<double>& vector) {
  double sum = 0;
  for (const double value : vector) sum += std::abs(value);
  return std::isnan(sum) ? INFINITY : sum;
}

/// The norm is that of the largest column. Starting from a mix of all columns, each round moves to
/// the one that the gradient favours, until that gains nothing.
double search_from(std::vector<double> probe, const LinearMap& times,
                   const LinearMap& transpose_times) {
  const double length = one_norm(probe);
  for (double& value : probe) value /= length;
  double estimate = 0;
  std::vector<double> signs;
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<double> image = times(probe);
    const double norm = one_norm(image);
    if (round > 0 && norm <= estimate) break;
    estimate = norm;
    for (double& value : image) value = std::copysign(1.0, value);
    // The same signs or the same column would only repeat a round, so they end it, as in lacon.
    if (image == signs) break;
    signs = std::move(image);
    const std::vector<double> gradient = transpose_times(signs);
    const auto steepest =
        std::ranges::max_element(gradient, {}, [](double x) { return std::abs(x); });
    if (round > 0 && probe[steepest - gradient.begin()] == 1) break;
    std::ranges::fill(probe, 0);
    probe[steepest - gradient.begin()] = 1;
  }
  return estimate;
}

}  // namespace

double estimate_one_norm(int size, const LinearMap& times, const LinearMap& transpose_times) {
  // Columns that cancel can mislead a search, but they are unlikely to cancel in both mixes.
  return std::max(search_from(std::vector<double>(size, 1), times, transpose_times),
                  search_from(random_vector(6, size), times, transpose_times));
}

}  // namespace tilewright::sparse
