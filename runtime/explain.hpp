#pragma once

#include <string>

#include "runtime/core/matrix_operation.hpp"

namespace tilewright {

/// What a run would do, worked out with no device.
struct Explanation {
  std::size_t resident_bytes = 0;  ///< What it would need with all its arguments on the device.
  Config config{};
  std::string plan{};
  std::size_t peak_bytes = 0;
  double pcie_bytes = 0;
  double least_pcie_bytes = 0;  ///< For any plan within the limit.
};

/// As in "12 runs of 4096 elements, on 2 streams".
std::string describe_with_streams(const Plan& plan);

/// A streamed problem must have its limit.
Explanation explain(const MatrixOperation& operation, const Problem& problem, const Config& config,
                    bool reads_output = false);

}  // namespace tilewright
