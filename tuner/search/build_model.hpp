#pragma once

#include <vector>

#include "runtime/core/domain.hpp"

namespace tilewright {

/// Predicts how long a point takes to build. Each value of each parameter multiplies the time by a
/// factor of its own, as unrolling does, and the factors are fitted by ridge regression on
/// logarithms.
class BuildModel {
 public:
  explicit BuildModel(const std::vector<Parameter>& axes);

  /// A build so short that it came from the cache says nothing, and is ignored.
  void add(const Point& point, double seconds);
  /// Whether enough builds are known for `seconds`.
  bool is_ready() const;
  double seconds(const Point& point) const;

 private:
  double log_seconds(const Point& point) const;

  std::vector<Point> points_;
  std::vector<double> log_seconds_;
  double mean_ = 0;
  std::vector<std::vector<double>> effects_;  ///< By axis and value, the factor's logarithm.
};

}  // namespace tilewright
