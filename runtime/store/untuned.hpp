// Choosing for a resident problem that nobody tuned.
#pragma once

#include <optional>
#include <vector>

#include "runtime/core/matrix_operation.hpp"

namespace tilewright {

/// The variants of one call, and what their models need to know of it.
struct UntunedCall {
  const MatrixOperation& operation;
  const Problem& problem;  ///< With its limit.
  const Arguments& arguments;
  const DeviceInfo& device;
  const std::vector<Space>& spaces;

  /// NVIDIA's library, if that is among the variants and fits the limit.
  std::optional<Config> vendor_library() const;

  /// The configuration with the least estimate, or nothing if no variant has a model. `tuned` won
  /// on a similar problem. That was measured, so it stays unless another is clearly faster.
  std::optional<Config> fastest_by_model(const std::optional<Config>& tuned) const;
};

}  // namespace tilewright
