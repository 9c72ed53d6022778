#pragma once

#include <string>
#include <vector>

#include "tuner/evaluation.hpp"

namespace tilewright {

struct Influence {
  std::string parameter;
  /// The best time with the parameter at its worst value, divided by the best time overall.
  double slowdown;
};

/// The parameters that vary among the evaluations that passed, the most influential first.
std::vector<Influence> influences(const std::vector<Evaluation>& evaluations);

}  // namespace tilewright
