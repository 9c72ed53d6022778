#include "tuner/search/build_model.hpp"

#include <cmath>

namespace tilewright {
namespace {

constexpr double least_seconds = 0.15;
constexpr std::size_t least_builds = 5;
constexpr std::size_t most_builds = 500;  // More would hardly change the factors.
constexpr double ridge = 1;               // As if each value had one more build, of the mean time.
constexpr int sweeps = 4;

}  // namespace

BuildModel::BuildModel(const std::vector<Parameter>& axes) {
  for (const Parameter& axis : axes) effects_.emplace_back(axis.values.size());
}

// Backfitting: each axis in turn is fitted to what the others leave unexplained. It starts from the
// last fit, so a few sweeps are enough.
void BuildModel::add(const Point& point, double seconds) {
  if (seconds < least_seconds || points_.size() == most_builds) return;
  points_.push_back(point);
  log_seconds_.push_back(std::log(seconds));
  mean_ += (log_seconds_.back() - mean_) / static_cast<double>(points_.size());

  std::vector<double> residuals(points_.size());
  for (std::size_t i = 0; i < points_.size(); ++i)
    residuals[i] = log_seconds_[i] - log_seconds(points_[i]);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t axis = 0; axis < effects_.size(); ++axis) {
      std::vector<double>& effects = effects_[axis];
      std::vector<double> sums(effects.size());
      std::vector<double> counts(effects.size(), ridge);
      for (std::size_t i = 0; i < points_.size(); ++i) {
        const int value = points_[i][axis];
        residuals[i] += effects[value];
        sums[value] += residuals[i];
        ++counts[value];
      }
      for (std::size_t value = 0; value < effects.size(); ++value)
        effects[value] = sums[value] / counts[value];
      for (std::size_t i = 0; i < points_.size(); ++i) residuals[i] -= effects[points_[i][axis]];
    }
  }
}

bool BuildModel::is_ready() const { return points_.size() >= least_builds; }

double BuildModel::log_seconds(const Point& point) const {
  double sum = mean_;
  for (std::size_t axis = 0; axis < effects_.size(); ++axis) sum += effects_[axis][point[axis]];
  return sum;
}

double BuildModel::seconds(const Point& point) const { return std::exp(log_seconds(point)); }

}  // namespace tilewright
