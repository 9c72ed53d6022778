#pragma once

#include <vector>

#include "tuner/problem.hpp"
#include "tuner/store.hpp"

namespace tilewright {

/// The cases that run without `--case`.
std::vector<Problem> standard_cases();

/// The problems of the built-in kernels that have a winner there.
std::vector<Problem> cases_of(const Store& store, const DeviceInfo& device);

}  // namespace tilewright
