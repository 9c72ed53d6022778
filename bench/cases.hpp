#pragma once

#include <vector>

#include "runtime/core/matrix_operation.hpp"
#include "runtime/core/problem.hpp"
#include "runtime/store/store.hpp"

namespace tilewright {

/// The cases that run without `--case`, beside those of solve.
std::vector<Problem> standard_cases();

/// The problem's built-in operation. For a solve that is `system`, with the benchmark's matrix.
const MatrixOperation& operation_of(const Problem& problem, const MatrixOperation& system);

/// The built-in problems that have a winner in the store.
std::vector<Problem> cases_of(const Store& store, const MatrixOperation& system,
                              const DeviceInfo& device);

}  // namespace tilewright
