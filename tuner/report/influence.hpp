#pragma once

#include <string>
#include <vector>

#include "tuner/evaluation.hpp"

namespace tilewright {

struct Influence {
  std::string parameter;
  /// The best time that its worst value allows, over the best time of all.
  double slowdown;
};

/// The parameters that vary among the evaluations that passed, the most influential first.
std::vector<Influence> influences(const std::vector<Evaluation>& evaluations);

}  // namespace tilewright
