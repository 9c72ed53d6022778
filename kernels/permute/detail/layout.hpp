// Reduces a permutation as people write it to the fewest equivalent axes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/quantities.hpp"
#include "kernels/permute/detail/params.cuh"
#include "runtime/core/arguments.hpp"
#include "runtime/core/problem.hpp"

namespace tilewright {

/// As many as NumPy allows.
inline constexpr int most_unmerged_axes = 64;

using AxisOrder = FixedList<int, most_unmerged_axes>;
using AxisList = FixedList<PermuteAxis, most_unmerged_axes>;

/// NumPy's meaning: a negative axis counts from the last, and an empty list reverses them all.
/// Throws InputError unless each of the `rank` axes is named once.
AxisOrder checked_axes(std::span<const int> axes, std::size_t rank);

/// The axes of a dense, row-major input, with their strides in a dense output.
AxisList dense_axes(const Shape& shape, std::span<const int> axes);

/// Drops axes of length 1, and merges those that are neighbours in both tensors. `in` and `out` are
/// the elements whose indices are all 0. Throws InputError if over 8 axes remain.
PermuteParams merged(AxisList axes, const void* in, void* out, int element_bytes);

/// Both tensors have the same axes, and only their strides differ. `in` and `out` are as above.
Arguments tensor_arguments(std::span<const PermuteAxis> axes, const void* in, void* out,
                           const ElementType& type);
/// The same for a merged problem, whose axes come in the input's order.
Arguments tensor_arguments(const PermuteParams& params, const ElementType& type);
/// The inverse.
PermuteParams permute_params(const Arguments& arguments);

/// The input's matrix and the output's, if the merged problem is a plain transpose.
std::optional<std::pair<Matrix, Matrix>> as_transpose(const PermuteParams& params);
/// The shape of that input, for a problem that has been completed.
std::optional<Shape> transposed_matrix(const Problem& problem);

}  // namespace tilewright
