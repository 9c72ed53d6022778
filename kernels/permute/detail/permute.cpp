#include "tilewright/permute.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernels/operations.hpp"
#include "kernels/permute/detail/layout.hpp"
#include "runtime/core/tensor_overlap.hpp"
#include "runtime/runtime.hpp"
#include "tilewright/error.hpp"

namespace tilewright::detail {
namespace {

using Strides = std::array<Index, most_unmerged_axes>;

template <class Void>
bool is_empty(const UntypedTensor<Void>& tensor) {
  return std::ranges::count(tensor.shape, 0) > 0;
}

/// Throws an InputError that names the tensor if it cannot be one.
template <class Void>
Strides checked_strides(const UntypedTensor<Void>& tensor, std::string_view name, int bytes) {
  const auto refuse = [&](std::string_view fault) {
    throw InputError(fmt::format("{} ({}) {}", name, fmt::join(tensor.shape, "x"), fault));
  };
  if (std::ranges::any_of(tensor.shape, [](Index side) { return side < 0; }))
    refuse("has a negative side");
  if (!tensor.strides.empty() && tensor.strides.size() != tensor.shape.size())
    refuse(fmt::format("has {} strides: give one for each axis, or none", tensor.strides.size()));
  Strides strides{};
  if (is_empty(tensor)) return strides;
  if (tensor.data == nullptr) refuse("has a null pointer for its data");

  double elements = 1;
  double span = 1;
  Index dense = 1;
  for (std::size_t i = tensor.shape.size(); i-- > 0;) {
    const Index length = tensor.shape[i];
    strides[i] = length == 1 ? 0 : tensor.strides.empty() ? dense : tensor.strides[i];
    elements *= static_cast<double>(length);
    span += static_cast<double>(length - 1) * std::abs(static_cast<double>(strides[i]));
    if (std::max(elements, span) * bytes > 0x1p56) refuse("is larger than any address space");
    dense *= length;
  }
  return strides;
}

void require_permuted_shape(std::span<const std::int64_t> in, std::span<const std::int64_t> out,
                            const AxisOrder& order) {
  if (std::ranges::equal(order, out, {}, [&](int axis) { return in[axis]; })) return;
  Shape wanted;
  for (const int axis : order) wanted.push_back(in[axis]);
  throw InputError(fmt::format("the axes {} turn the shape ({}) into ({}), but the output is ({})",
                               fmt::join(order, ","), fmt::join(in, "x"), fmt::join(wanted, "x"),
                               fmt::join(out, "x")));
}

}  // namespace

Run permute(Context& context, UntypedTensor<const void> in, UntypedTensor<void> out,
            std::span<const int> axes, std::size_t element_bytes, const PermuteOptions& options) {
  const std::string_view dtype = dtype_of_size(element_bytes);
  if (dtype.empty()) {
    throw InputError(fmt::format(
        "elements of {} bytes cannot be permuted: use 1, 2, 4, 8 or 16, with one more axis",
        element_bytes));
  }
  const ElementType& type = element_type(dtype);
  const AxisOrder order = checked_axes(axes, in.shape.size());
  const Strides in_strides = checked_strides(in, "the input", type.bytes);
  require_permuted_shape(in.shape, out.shape, order);
  const Strides out_strides = checked_strides(out, "the output", type.bytes);
  if (is_empty(in)) return {};

  AxisList list;
  for (int i = 0; i < order.size(); ++i)
    list.push_back({out.shape[i], in_strides[order[i]], out_strides[i]});
  const PermuteParams params = merged(list, in.data, out.data, type.bytes);
  const Arguments arguments = tensor_arguments(params, type);
  if (overlaps_itself(arguments[1].tensor)) {
    throw InputError(fmt::format("the output's strides ({}) put several elements in one place",
                                 fmt::join(out.strides, ",")));
  }
  if (tensors_overlap(arguments[0], arguments[1]))
    throw InputError("the output overlaps the input: use other memory");

  Runtime& runtime = Runtime::of(context);
  if (const auto matrices = as_transpose(params)) {
    return runtime.run(transpose_operation(), type.name,
                       {{matrices->first, type}, {matrices->second, type, Use::write}},
                       options.stream);
  }
  return runtime.run(permute_operation(), type.name, arguments, options.stream);
}

}  // namespace tilewright::detail
