#include "user/t1/rounding.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/core/random_bits.hpp"

namespace tilewright {
namespace {

constexpr std::int64_t sample_size = 1 << 16;
constexpr std::size_t least_distinct = 16;
constexpr double units_of_rounding = 8;
constexpr double units_of_a_long_sum = 128;
constexpr double margin_on_noise = 8;
constexpr double margin_on_movement = 16;  // A random disturbance may happen to move little.

double epsilon(const NumberType& type) { return std::ldexp(1, -type.mantissa_bits()); }
double least_normal(const NumberType& type) { return std::ldexp(1, type.least_exponent()); }

// The narrowest types are summed in float, so only the final rounding can differ.
double share_for(const NumberType& type) {
  if (type.format != NumberType::Format::plain) return std::max(2e-2, epsilon(type));
  return type.bytes == 2 ? 1e-2 : type.bytes == 4 ? 1e-4 : 1e-9;
}

/// Returns all positions, or a random sample if there are many.
std::vector<std::int64_t> sample_of(std::int64_t count) {
  std::vector<std::int64_t> positions(std::min(count, sample_size));
  for (std::int64_t i = 0; i < std::ssize(positions); ++i)
    positions[i] = count <= sample_size ? i : static_cast<std::int64_t>(random_bits(0, i) % count);
  return positions;
}

// Estimates the size of the terms. A sum of terms of size s falls below m by chance with a
// probability of about m / s. So if r of n results are below m, s is at most about m n / r. The
// estimate is the smallest such bound or else the median, so large values barely raise it.
double typical_size(const std::vector<double>& sorted) {
  constexpr std::size_t least_rank = 4;  // The very smallest values are too noisy.
  constexpr double margin = 4;
  double size = sorted[sorted.size() / 2];
  for (std::size_t rank = least_rank; rank <= sorted.size(); ++rank) {
    size = std::min(size, margin * sorted[rank - 1] * static_cast<double>(sorted.size()) /
                              static_cast<double>(rank));
  }
  return size;
}

/// The upper quartile of the magnitudes below the first wide gap. Those above the gap are outliers.
double upper_size(const std::vector<double>& sorted) {
  constexpr double wide_gap = 1000;
  std::size_t end = std::min(least_distinct / 4, sorted.size());
  while (end < sorted.size() && sorted[end] < wide_gap * sorted[end - 1]) ++end;
  return sorted[end * 3 / 4];
}

}  // namespace

RoundingAllowance::RoundingAllowance(const NumberType& type, const std::byte* expected,
                                     std::int64_t count)
    : type_(type), count_(count), share_(share_for(type)) {
  double mean = 0;
  std::int64_t nonzeros = 0;
#pragma omp parallel for reduction(+ : mean, nonzeros)
  for (std::int64_t i = 0; i < count; ++i) {
    const double value = type.load(expected + i * type.bytes);
    if (!std::isfinite(value) || value == 0) continue;
    mean += std::abs(value) / static_cast<double>(count);  // The plain sum could overflow.
    ++nonzeros;
  }
  mean_ = mean *
          (static_cast<double>(count) / static_cast<double>(std::max<std::int64_t>(nonzeros, 1)));

  std::vector<double> sizes;
  const std::vector<std::int64_t> sample = sample_of(count);
  for (const std::int64_t index : sample) {
    const double size = std::abs(type.load(expected + index * type.bytes));
    if (size > 0 && std::isfinite(size)) sizes.push_back(size);
  }
  mostly_zeros_ = sizes.size() < sample.size() / 8;
  std::ranges::sort(sizes);
  // A sentinel such as FLT_MAX may fill most of an array, so each value is also counted just once.
  std::vector<double> distinct = sizes;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (distinct.size() < least_distinct) return;
  typical_ = std::min(typical_size(sizes), typical_size(distinct));
  upper_ = std::min(upper_size(sizes), upper_size(distinct));
}

double RoundingAllowance::at(std::int64_t index, double expected) const {
  const double size = std::abs(expected);
  const bool stands_apart = size == 0 && mostly_zeros_;
  // A function that tends to 0, as 1 + tanh(x) does, errs by a few units of its larger values.
  double allowance =
      std::max(share_ * std::max(size, stands_apart ? 0 : typical_),
               stands_apart ? 0 : std::min(units_of_rounding * epsilon(type_), share_) * upper_);
  if (!movement_.empty()) {
    // The perturbation is far larger than rounding, so the margin applies only up to typical sizes.
    const double moved = movement_[index] * mean_;
    const double by_rounding = moved * units_of_a_long_sum * epsilon(type_) / disturbance(type_);
    allowance = std::max(
        {allowance, std::min(margin_on_movement * moved, std::max(by_rounding, share_ * upper_)),
         margin_on_noise * noise_ * mean_});
  }
  return std::min(widest(expected), share_ * size + share_ * least_normal(type_) + allowance);
}

double RoundingAllowance::widest(double expected) const {
  return share_ * std::abs(expected) + share_ * (mean_ + least_normal(type_));
}

double RoundingAllowance::disturbance(const NumberType& type) { return share_for(type) / 4; }

void RoundingAllowance::learn(const std::byte* expected, const std::byte* disturbed) {
  movement_.resize(count_);
#pragma omp parallel for
  for (std::int64_t i = 0; i < count_; ++i) {
    const double moved =
        std::abs(type_.load(disturbed + i * type_.bytes) - type_.load(expected + i * type_.bytes));
    if (std::isfinite(moved / mean_))
      movement_[i] = std::max(movement_[i], static_cast<float>(std::min(moved / mean_, 1.0)));
  }

  // A residual is nothing but rounding, and may happen to round the same way in every run. Where
  // many numbers move by their whole size, their usual movement holds for the others too.
  std::vector<float> noises;
  const std::vector<std::int64_t> sample = sample_of(count_);
  for (const std::int64_t i : sample) {
    if (movement_[i] > 0 &&
        movement_[i] * mean_ >= std::abs(type_.load(expected + i * type_.bytes)))
      noises.push_back(movement_[i]);
  }
  std::ranges::sort(noises);
  const bool are_many = noises.size() >= std::max(least_distinct, sample.size() / 64);
  noise_ = are_many ? noises[noises.size() * 9 / 10] : 0;
}

}  // namespace tilewright
