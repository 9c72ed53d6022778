#include "kernels/permute/detail/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <limits>
#include <utility>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

static_assert(most_permute_axes == most_tensor_axes);

/// A problem that is only planned has no data, and keeps its null pointers.
std::byte* advanced(const void* data, Index bytes) {
  return data == nullptr ? nullptr : static_cast<std::byte*>(const_cast<void*>(data)) + bytes;
}

}  // namespace

AxisOrder checked_axes(std::span<const int> axes, std::size_t rank) {
  if (rank > most_unmerged_axes) {
    throw InputError(
        fmt::format("a tensor of {} axes is over the limit of {}", rank, most_unmerged_axes));
  }
  const auto count = static_cast<int>(rank);
  AxisOrder order;
  if (axes.empty()) {
    for (int axis = count - 1; axis >= 0; --axis) order.push_back(axis);
    return order;
  }
  const auto refuse = [&](const std::string& fault) {
    throw InputError(
        fmt::format("the axes {} do not suit a {}-D array: {}", fmt::join(axes, ","), rank, fault));
  };
  if (axes.size() != rank) refuse(fmt::format("name each of its {} axes once", rank));
  std::bitset<most_unmerged_axes> named;
  for (const int given : axes) {
    if (given < -count || given >= count)
      refuse(fmt::format("axis {} is out of range, so use 0 to {}", given, count - 1));
    const int axis = given < 0 ? given + count : given;
    if (named[axis]) refuse(fmt::format("axis {} is repeated, so name each once", axis));
    named[axis] = true;
    order.push_back(axis);
  }
  return order;
}

AxisList dense_axes(const Shape& shape, std::span<const int> axes) {
  const AxisOrder order = checked_axes(axes, shape.size());
  AxisList list;
  for (const Index length : shape) list.push_back({length});
  Index in_size = 1;
  Index out_size = 1;
  for (int i = list.size() - 1; i >= 0; --i) {
    list[i].in_stride = std::exchange(in_size, in_size * shape[i]);
    list[order[i]].out_stride = std::exchange(out_size, out_size * shape[order[i]]);
  }
  return list;
}

PermuteParams merged(AxisList axes, const void* in, void* out, int element_bytes) {
  // An axis may be walked from either end, so the output's strides can all be made positive.
  for (PermuteAxis& axis : axes) {
    if (axis.out_stride >= 0 || axis.length < 2) continue;
    in = advanced(in, (axis.length - 1) * axis.in_stride * element_bytes);
    out = advanced(out, (axis.length - 1) * axis.out_stride * element_bytes);
    axis = {axis.length, -axis.in_stride, -axis.out_stride};
  }
  std::ranges::sort(axes, {}, &PermuteAxis::out_stride);

  AxisList left;
  for (const PermuteAxis& axis : axes) {
    if (axis.length == 1) continue;
    PermuteAxis* const inner = left.size() > 0 ? left.end() - 1 : nullptr;
    if (inner != nullptr && axis.in_stride == inner->length * inner->in_stride &&
        axis.out_stride == inner->length * inner->out_stride) {
      inner->length *= axis.length;
    } else {
      left.push_back(axis);
    }
  }
  if (left.size() == 0) left.push_back({1, 1, 1});
  if (left.size() > most_permute_axes) {
    throw InputError(fmt::format(
        "this permutation has {} axes after merging those that stay together, and the limit is {}: "
        "do it in two steps",
        left.size(), most_permute_axes));
  }
  PermuteParams params = {in, out, left.size(), {}};
  std::ranges::copy(left, params.axis);
  return params;
}

Arguments tensor_arguments(std::span<const PermuteAxis> axes, const void* in, void* out,
                           const ElementType& type) {
  Tensor from = {static_cast<int>(axes.size())};
  Tensor to = from;
  for (int i = 0; i < from.rank; ++i) {
    from.shape.at(i) = to.shape.at(i) = axes[i].length;
    from.strides[i] = axes[i].in_stride;
    to.strides[i] = axes[i].out_stride;
  }
  Arguments arguments = {{{}, type}, {{}, type, Use::write}};
  arguments[0].set_tensor(advanced(in, -from.origin() * type.bytes), from);
  arguments[1].set_tensor(advanced(out, -to.origin() * type.bytes), to);
  return arguments;
}

Arguments tensor_arguments(const PermuteParams& params, const ElementType& type) {
  AxisList axes;
  for (int i = 0; i < params.rank; ++i) axes.push_back(params.axis[i]);
  std::ranges::sort(axes, std::greater(), [](const PermuteAxis& axis) {
    const Index stride = std::abs(axis.in_stride);
    return std::pair(stride == 0 ? std::numeric_limits<Index>::max() : stride, axis.out_stride);
  });
  return tensor_arguments(axes, params.in, params.out, type);
}

PermuteParams permute_params(const Arguments& arguments) {
  const Tensor& from = arguments[0].tensor;
  const Tensor& to = arguments[1].tensor;
  const int bytes = arguments[0].type.bytes;
  AxisList axes;
  for (int i = 0; i < from.rank; ++i)
    axes.push_back({from.shape[i], from.strides[i], to.strides[i]});
  return merged(axes, advanced(arguments[0].data, from.origin() * bytes),
                advanced(arguments[1].data, to.origin() * bytes), bytes);
}

std::optional<std::pair<Matrix, Matrix>> as_transpose(const PermuteParams& params) {
  const PermuteAxis& down = params.axis[0];
  const PermuteAxis& across = params.axis[1];
  if (params.rank != 2 || down.out_stride != 1 || across.in_stride != 1 ||
      down.in_stride < across.length)
    return std::nullopt;
  return std::pair(Matrix{const_cast<void*>(params.in), down.length, across.length, down.in_stride},
                   Matrix{params.out, across.length, down.length, across.out_stride});
}

std::optional<Shape> transposed_matrix(const Problem& problem) {
  const auto matrices =
      as_transpose(merged(dense_axes(problem.shape, problem.axes), nullptr, nullptr, 1));
  if (!matrices) return std::nullopt;
  return Shape{matrices->first.rows, matrices->first.cols};
}

}  // namespace tilewright
