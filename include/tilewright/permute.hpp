#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "tilewright/context.hpp"
#include "tilewright/transpose.hpp"

namespace tilewright {

/// An array of any number of axes that someone else owns, in device, pinned, pageable or mapped
/// memory. `data` is the address of the element whose indices are all 0.
template <class T>
struct TensorView {
  T* data = nullptr;
  std::vector<std::int64_t> shape{};
  /// Elements from one index to the next, for each axis. If empty, the array is dense and
  /// row-major. An input's strides may be negative or 0.
  std::vector<std::int64_t> strides{};

  /// Lets a view of `T` stand where a view of `const T` is asked for.
  template <class Const>
  requires std::is_same_v<Const, const T>
  operator TensorView<Const>() const { return TensorView<Const>{data, shape, strides}; }
};

struct PermuteOptions {
  OptionalStream stream{};
};

namespace detail {

/// A TensorView without its type, which borrows its shape and strides.
template <class Void>
struct UntypedTensor {
  Void* data = nullptr;
  std::span<const std::int64_t> shape{};
  std::span<const std::int64_t> strides{};  ///< In elements. Empty if dense and row-major.
};

Run permute(Context& context, UntypedTensor<const void> in, UntypedTensor<void> out,
            std::span<const int> axes, std::size_t element_bytes, const PermuteOptions& options);

}  // namespace detail

/// Copies `in` to `out` with its axes reordered, bit for bit, as NumPy's `transpose` does: axis i
/// of `out` is axis `axes[i]` of `in`. A negative axis counts from the last, and no axes at all
/// reverse the order. The two must not overlap.
///
/// At most 8 axes may remain once those of length 1 are dropped, and those that are neighbours in
/// both arrays are merged.
template <class T>
Run permute(Context& context, const TensorView<const std::type_identity_t<T>>& in,
            const TensorView<T>& out, const std::vector<int>& axes,
            const PermuteOptions& options = {}) {
  static_assert(detail::transposable<T>, "elements must be plain data of 1, 2, 4, 8 or 16 bytes");
  const detail::UntypedTensor<const void> from{in.data, in.shape, in.strides};
  const detail::UntypedTensor<void> to{out.data, out.shape, out.strides};
  return detail::permute(context, from, to, axes, sizeof(T), options);
}

}  // namespace tilewright
