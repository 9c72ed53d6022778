#include "python/bindings/array.hpp"

#include <fmt/format.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <functional>
#include <numeric>

#include "tilewright/error.hpp"

namespace tilewright::bindings {
namespace {

// These are never released, because they must outlast every call.
nb::handle libraries;
nb::handle array_types;

constexpr const char* exchange_api_name = "dlpack_exchange_api";

/// DLPack's table of C functions, which spares an array the making and freeing of a capsule.
struct ExchangeApi {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const ExchangeApi* older;
  std::array<void*, 3> unused_functions;
  /// It may be null. What it writes is valid only until Python runs again.
  int (*describe)(PyObject* array, nb::dlpack::dltensor* tensor);
};

char kind_of(const nb::dlpack::dtype& type) {
  using Code = nb::dlpack::dtype_code;
  switch (static_cast<Code>(type.code)) {
    case Code::Int:
      return 'i';
    case Code::UInt:
      return 'u';
    case Code::Float:
      return 'f';
    case Code::Bfloat:
      return 'B';
    case Code::Complex:
      return 'c';
    case Code::Bool:
      return 'b';
    case Code::Float8_E4M3FN:
      return 'E';
    case Code::Float8_E5M2:
      return 'F';
    default:
      return '?';
  }
}

int gpu_of(int device_type, int device_id) {
  switch (device_type) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
      return cpu_device;
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value:
      return device_id;
    default:
      throw InputError("an array is neither on the host nor on an NVIDIA GPU");
  }
}

}  // namespace

void set_libraries(nb::handle by_type, nb::handle is_array_by_type) {
  libraries = by_type.inc_ref();
  array_types = is_array_by_type.inc_ref();
}

bool is_array(nb::handle object) { return nb::object(array_types[object.type()]).is(Py_True); }

Array::Array(nb::handle object) : library(libraries[object.type()]), owner_(nb::borrow(object)) {
  static const nb::handle describe = PyUnicode_InternFromString("describe");
  static const nb::handle is_mutable = PyUnicode_InternFromString("is_mutable");
  const nb::object exported = library.attr(describe)(object);
  if (nb::isinstance<nb::tuple>(exported)) {
    read_description(nb::borrow<nb::tuple>(exported));
  } else if (PyCapsule_IsValid(exported.ptr(), exchange_api_name) != 0) {
    read_through_exchange_api(exported);
  } else {
    read_capsule(exported);
  }
  writable = writable && library.attr(is_mutable).is(Py_True);
}

// nanobind refuses a writable view of a capsule that is marked read-only, and leaves it unused.
void Array::read_capsule(nb::handle capsule) {
  nb::ndarray<> for_writing;
  writable = nb::try_cast(capsule, for_writing, false);
  if (writable) {
    tensor_ = nb::ndarray<nb::ro>(for_writing);
  } else if (!nb::try_cast(capsule, tensor_, false)) {
    throw nb::type_error("an array's __dlpack__ gave no DLPack capsule");
  }
  read_tensor({.data = const_cast<void*>(tensor_.data()),
               .device = {tensor_.device_type(), tensor_.device_id()},
               .ndim = static_cast<std::int32_t>(tensor_.ndim()),
               .dtype = tensor_.dtype(),
               .shape = const_cast<std::int64_t*>(tensor_.shape_ptr()),
               .strides = const_cast<std::int64_t*>(tensor_.stride_ptr())});
}

void Array::read_through_exchange_api(nb::handle capsule) {
  const auto* api =
      static_cast<ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), exchange_api_name));
  while (api != nullptr && api->major_version != 1) api = api->older;
  if (api == nullptr || api->describe == nullptr)
    throw InputError("an array's library does not offer version 1 of DLPack's exchange API");
  nb::dlpack::dltensor tensor;
  if (api->describe(owner_.ptr(), &tensor) != 0) {
    const nb::python_error error;
    const std::string why =
        nb::str(error.value()).c_str();  // A backtrace may follow its first line.
    throw InputError("DLPack cannot describe an array: " + why.substr(0, why.find('\n')));
  }
  read_tensor(tensor);
  writable = true;
}

void Array::read_tensor(const nb::dlpack::dltensor& tensor) {
  const nb::dlpack::dtype type = tensor.dtype;
  if (type.bits * type.lanes % 8 != 0)
    throw InputError("an array's elements must be whole bytes: view it as uint8");
  data = static_cast<std::byte*>(tensor.data) + tensor.byte_offset;
  element_bytes = type.bits * type.lanes / 8;
  kind = type.lanes == 1 ? kind_of(type) : '?';
  gpu = gpu_of(tensor.device.device_type, tensor.device.device_id);
  shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  strides.assign(tensor.strides, tensor.strides + tensor.ndim);
  for (std::int64_t& stride : strides) stride *= element_bytes;
}

void Array::read_description(const nb::tuple& description) {
  data = PyLong_AsVoidPtr(nb::handle(description[0]).ptr());
  shape = nb::cast<Shape>(description[1]);
  strides = nb::cast<Shape>(description[2]);
  element_bytes = nb::cast<std::int64_t>(description[3]);
  kind = nb::cast<char>(description[4]);
  gpu = nb::cast<int>(description[5]);
  writable = nb::cast<bool>(description[6]);
}

std::int64_t Array::elements() const {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

bool Array::is_dense() const {
  std::int64_t expected = element_bytes;
  for (std::size_t axis = shape.size(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] > 1 && strides[axis] != expected) return elements() == 0;
  }
  return true;
}

void Array::require_writable(std::string_view name) const {
  if (!writable) throw InputError(fmt::format("{} is read-only: give a writable array", name));
}

}  // namespace tilewright::bindings
