#pragma once

#include <vector>

#include "tuner/problem.hpp"

namespace tilewright {

/// The cases that run without `--case`.
std::vector<Problem> standard_cases();

}  // namespace tilewright
