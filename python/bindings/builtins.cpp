// Copies, transposes, GEMM and pinned memory.
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "python/bindings/bind.hpp"
#include "python/bindings/call.hpp"
#include "python/bindings/matrix.hpp"
#include "runtime/runtime.hpp"
#include "tilewright/gemm.hpp"
#include "tilewright/permute.hpp"
#include "tilewright/pinned.hpp"

namespace tilewright::bindings {
namespace {

/// The library moves elements of 1 to 16 bytes. Any other element, such as a struct of three
/// floats, is passed as one more axis of the largest unit that divides it and all the strides.
void permute(Context& context, const Array& in, const Array& out, std::vector<int> axes) {
  auto all_bits = static_cast<std::uint64_t>(in.element_bytes | 16);
  for (const Array* const array : {&in, &out}) {
    for (std::size_t axis = 0; axis < array->shape.size(); ++axis)
      all_bits |= array->shape[axis] > 1 ? array->strides[axis] : 0;
  }
  const std::int64_t unit = std::int64_t{1} << std::countr_zero(all_bits);
  const auto in_units = [&](const Array& array) {
    TensorView<void> view = {array.data, array.shape, array.strides};
    for (std::int64_t& stride : view.strides) stride /= unit;
    if (unit == array.element_bytes && !view.shape.empty()) return view;
    view.shape.push_back(array.element_bytes / unit);
    view.strides.push_back(1);
    return view;
  };
  const TensorView<void> from = in_units(in);
  const TensorView<void> to = in_units(out);
  if (from.shape.size() > in.shape.size()) axes.push_back(static_cast<int>(axes.size()));
  run_on({&in, &out}, [&](OptionalStream stream) {
    detail::permute(context, {from.data, from.shape, from.strides}, {to.data, to.shape, to.strides},
                    axes, unit, {stream});
  });
}

/// Waits for the whole device, because a callable that is being checked may have used any stream.
Device& idle_device(Context& context) {
  Device& device = detail::Runtime::of(context).device();
  run_interruptibly([&] {
    const DeviceScope scope(device.info());
    device.synchronize();
  });
  return device;
}

/// The two have one shape and type. It returns when the copy is done.
void copy(Context& context, const Array& in, const Array& out) {
  Device& device = idle_device(context);
  const bool is_plain = in.is_dense() && out.is_dense();
  if (!is_plain) {
    std::vector<int> same_order(in.shape.size());
    std::iota(same_order.begin(), same_order.end(), 0);
    permute(context, in, out, same_order);
  }
  run_on({&in, &out}, [&](OptionalStream callers) {
    const DeviceScope scope(device.info());
    Stream& stream = device.callers_stream(callers.value_or(nullptr));
    if (is_plain && in.bytes() > 0) stream.copy({out.data, in.data, in.bytes()});
    stream.synchronize();
  });
}

/// Sets every byte of a dense array, and returns when that is done.
void fill(Context& context, const Array& array, unsigned char byte) {
  Device& device = idle_device(context);
  run_on({&array}, [&](OptionalStream callers) {
    const DeviceScope scope(device.info());
    Stream& stream = device.callers_stream(callers.value_or(nullptr));
    stream.fill(array.data, byte, array.bytes());
    stream.synchronize();
  });
}

// A column-major C is the row-major product of the transposes, in the other order.
template <class T>
void multiply(Context& context, const Array& a, const Array& b, const Array& c,
              GemmOptions options) {
  StoredMatrix left = StoredMatrix::of(a).value();
  StoredMatrix right = StoredMatrix::of(b).value();
  const StoredMatrix result = StoredMatrix::of(c).value();
  // After the swap, the library would name the wrong operand.
  for (const auto& [name, input] : {std::pair{"A", left}, {"B", right}}) {
    if (overlap(untyped(input.stored), untyped(result.stored), sizeof(T)))
      throw InputError(std::string("C overlaps ") + name + ": give it memory of its own");
  }
  if (result.transposed) std::swap(left, right);
  options.transpose_a = left.transposed != result.transposed;
  options.transpose_b = right.transposed != result.transposed;
  run_on({&a, &b, &c}, [&](OptionalStream stream) {
    options.stream = stream;
    tilewright::gemm(context, left.view<const T>(), right.view<const T>(), result.view<T>(),
                     options);
  });
}

void gemm(Context& context, const Array& a, const Array& b, const Array& c, double alpha,
          double beta, bool split) {
  const auto of_its_type = c.kind == 'B'          ? multiply<Bfloat16>
                           : c.element_bytes == 2 ? multiply<Half>
                           : c.element_bytes == 4 ? multiply<float>
                                                  : multiply<double>;
  of_its_type(context, a, b, c,
              {.alpha = alpha, .beta = beta, .math = split ? Math::split : Math::strict});
}

nb::ndarray<nb::numpy, std::uint8_t> pinned_bytes(Context& context, std::size_t count) {
  using Memory = std::shared_ptr<std::uint8_t[]>;
  auto memory = std::make_unique<Memory>();
  run_interruptibly(
      [&] { *memory = make_pinned<std::uint8_t>(context, std::max<std::size_t>(count, 1)); });
  std::uint8_t* const data = memory->get();
  const nb::capsule owner(memory.release(),
                          [](void* owned) noexcept { delete static_cast<Memory*>(owned); });
  return {data, {count}, owner};
}

}  // namespace

void bind_builtins(nb::module_& module) {
  module.def("permute", &permute);
  module.def("copy", &copy);
  module.def("fill", &fill);
  module.def("gemm", &gemm);
  module.def("pinned_bytes", &pinned_bytes);
  module.def("is_matrix", [](const Array& array) { return StoredMatrix::of(array).has_value(); });
  module.def("is_row_major", [](const Array& array) {
    const std::optional<StoredMatrix> matrix = StoredMatrix::of(array);
    return matrix && !matrix->transposed;
  });
}

}  // namespace tilewright::bindings
