#include "python/bindings/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "tilewright/error.hpp"
#include "user/t1/number_type.hpp"

namespace tilewright::bindings {
namespace {

bool is_integer(char kind) { return kind == 'i' || kind == 'u' || kind == 'b'; }

[[noreturn]] void refuse(const NamedParameter& parameter, std::string_view given) {
  PyErr_Clear();
  throw InputError(fmt::format("{} is {}, and the kernel takes {} there", parameter.label, given,
                               to_string(parameter.type)));
}

[[noreturn]] void refuse(const NamedParameter& parameter, nb::handle value) {
  PyErr_Clear();
  const bool is_number = PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr());
  refuse(parameter, is_number ? nb::str(value).c_str()
                              : fmt::format("a {}", nb::type_name(value.type()).c_str()));
}

void pack_integer(const NamedParameter& parameter, nb::handle value, std::byte* to) {
  // The grid and the winner are cached by the integers' values, and an array's value is not read.
  if (is_array(value)) refuse(parameter, "an array");
  const nb::object whole = nb::steal(PyNumber_Index(value.ptr()));
  if (!whole.is_valid()) refuse(parameter, value);
  const int spare_bits = 64 - 8 * static_cast<int>(parameter.type.bytes);
  std::uint64_t bits = 0;
  bool fits = false;
  if (parameter.type.kind == 'u') {
    bits = PyLong_AsUnsignedLongLong(whole.ptr());
    fits = bits << spare_bits >> spare_bits == bits;
  } else {
    const std::int64_t number = PyLong_AsLongLong(whole.ptr());
    bits = number;
    fits = number << spare_bits >> spare_bits == number;
  }
  if (!fits || PyErr_Occurred() != nullptr) refuse(parameter, whole);
  std::memcpy(to, &bits, parameter.type.bytes);
}

void pack_real(const NamedParameter& parameter, nb::handle value, std::byte* to) {
  const double real = PyFloat_AsDouble(value.ptr());
  if (PyErr_Occurred() != nullptr) refuse(parameter, value);
  const char kind = parameter.type.kind;
  const NumberType type = {'f', static_cast<int>(parameter.type.bytes), 1,
                           static_cast<NumberType::Format>(kind == 'f' ? 0 : kind)};
  type.store(real, to);
  if (!type.holds(real) || std::isfinite(type.load(to)) != std::isfinite(real))
    refuse(parameter, value);
}

void pack_bytes(const NamedParameter& parameter, nb::handle value, std::byte* to) {
  // A NumPy scalar has a buffer too, but a double's bytes must not be taken for a float2.
  const bool is_number =
      PyFloat_Check(value.ptr()) || (PyIndex_Check(value.ptr()) != 0 && !is_array(value));
  if (is_number && parameter.type.kind != 'V') refuse(parameter, value);
  Py_buffer buffer;
  if (PyObject_GetBuffer(value.ptr(), &buffer, PyBUF_SIMPLE) != 0) refuse(parameter, value);
  const auto bytes = static_cast<std::size_t>(buffer.len);
  if (bytes == parameter.type.bytes) std::memcpy(to, buffer.buf, bytes);
  PyBuffer_Release(&buffer);
  if (bytes != parameter.type.bytes) refuse(parameter, fmt::format("of {} bytes", bytes));
}

}  // namespace

// This is stricter than `suits`, which lets integers stand for the types that C++ lacks.
void require_suitable(const NamedParameter& parameter, const Array& array) {
  const ArgumentType& wanted = parameter.type;
  const char kind = array.kind == 'c' ? 'f' : array.kind;
  const std::size_t number_bytes = array.element_bytes / (array.kind == 'c' ? 2 : 1);
  const bool takes_anything =
      wanted.kind == 'V' ||
      (is_integer(wanted.kind) && wanted.number_bytes == 1 && array.element_bytes == 1);
  const bool same_numbers = number_bytes == wanted.number_bytes &&
                            (kind == wanted.kind || (is_integer(kind) && is_integer(wanted.kind)));
  if (!takes_anything && !same_numbers) {
    const bool is_known = std::string_view("iubfBEF").find(kind) != std::string_view::npos;
    refuse(parameter, is_known ? fmt::format("an array of {}",
                                             to_string({number_bytes, false,
                                                        kind == 'b' ? 'u' : kind, number_bytes}))
                               : "an array of structs, or of numbers that CUDA lacks");
  }
  if (kind == 'V' && parameter.target_bytes > 0 &&
      std::cmp_not_equal(array.element_bytes, parameter.target_bytes)) {
    throw InputError(fmt::format("{} has structs of {} bytes, and the kernel's have {}",
                                 parameter.label, array.element_bytes, parameter.target_bytes));
  }
  const bool takes_structs = wanted.kind == 'V' && parameter.target_bytes > 0;
  if (takes_structs &&
      (kind == '?' || number_bytes == 0 || parameter.target_bytes % number_bytes != 0)) {
    throw InputError(fmt::format(
        "{} is big-endian, or has elements that do not make up the kernel's structs of {} bytes",
        parameter.label, parameter.target_bytes));
  }
  // A vector type such as float4 is loaded whole, and a misaligned load ruins the CUDA context.
  const std::size_t alignment = wanted.kind != 'V' && std::has_single_bit(parameter.target_bytes)
                                    ? std::min<std::size_t>(parameter.target_bytes, 16)
                                    : 1;
  if (array.gpu != cpu_device && reinterpret_cast<std::uintptr_t>(array.data) % alignment != 0) {
    throw InputError(fmt::format("{} does not start at a multiple of {} bytes, as its type must",
                                 parameter.label, alignment));
  }
  if (!array.is_dense()) {
    throw InputError(
        fmt::format("{} is not contiguous in row-major order, and a kernel gets only its address: "
                    "pass a contiguous copy",
                    parameter.label));
  }
  if (!parameter.points_at_const && !array.writable) {
    throw InputError(
        fmt::format("{} is read-only, and the kernel may write there: give a writable array, or "
                    "make the pointer const",
                    parameter.label));
  }
}

void pack(const NamedParameter& parameter, nb::handle value, std::byte* to) {
  const ArgumentType& type = parameter.type;
  if (type.is_pointer) {
    if (!value.is_none()) refuse(parameter, value);
    std::memset(to, 0, type.bytes);
  } else if (type.kind == 'V' || type.bytes != type.number_bytes) {
    pack_bytes(parameter, value, to);
  } else {
    (is_integer(type.kind) ? pack_integer : pack_real)(parameter, value, to);
  }
}

}  // namespace tilewright::bindings
