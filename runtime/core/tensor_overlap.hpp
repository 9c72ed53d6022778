#pragma once

#include "runtime/core/arguments.hpp"

namespace tilewright {

/// Whether two tensors share a byte. Views of one larger array may interleave without doing so.
/// Strides so irregular that a brief search cannot tell count as an overlap.
bool tensors_overlap(const ArrayArgument& first, const ArrayArgument& second);

/// Whether two elements of a tensor share an address, with the same caution.
bool overlaps_itself(const Tensor& tensor);

}  // namespace tilewright
