// Arithmetic on untyped tensors with any strides, for the host.
#pragma once

#include <array>

#include "runtime/core/matrix.cuh"

namespace tilewright {

inline constexpr int most_tensor_axes = 8;

using PerAxis = std::array<Index, most_tensor_axes>;

/// How a tensor's elements lie around its first, whose indices are all 0.
struct Tensor {
  int rank = 0;
  PerAxis shape{};
  PerAxis strides{};  ///< In elements. They may be negative, or 0.

  Index elements() const;
  /// The elements from its lowest address up to its first element.
  Index origin() const;
  /// The elements from its lowest address to its highest, with any gaps.
  Index span() const;
  /// Its axes as they lie in memory, from the innermost out. Those along which the address does not
  /// change come last.
  std::array<int, most_tensor_axes> memory_order() const;
  /// The same tensor with no gaps. Its axes keep their order in memory, and their directions.
  Tensor packed() const;
};

/// A part of a tensor.
struct Box {
  PerAxis start{};
  PerAxis shape{};
};

}  // namespace tilewright
