#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstddef>
#include <string_view>

#include "io/quantities.hpp"
#include "tilewright/context.hpp"

namespace tilewright::bindings {

namespace nb = nanobind;

/// The memory of a Python array, which this keeps alive. Make and destroy it with the GIL held.
struct Array {
  /// Asks the array's library for it, with no copy and no wait. See `_libraries.py`.
  explicit Array(nb::handle object);

  std::int64_t elements() const;
  std::size_t bytes() const { return elements() * element_bytes; }
  /// Whether it is row-major with no gaps.
  bool is_dense() const;
  /// Throws InputError, which calls the array `name`.
  void require_writable(std::string_view name) const;

  void* data = nullptr;
  Shape shape;
  Shape strides;  ///< In bytes.
  std::int64_t element_bytes = 0;
  /// NumPy's letter, or one of those that `detail::kind_of` adds for the narrow floats.
  char kind = 'V';
  int gpu = cpu_device;
  bool writable = false;
  nb::object library;

 private:
  void read_capsule(nb::handle capsule);
  void read_through_exchange_api(nb::handle capsule);
  void read_tensor(const nb::dlpack::dltensor& tensor);
  void read_description(const nb::tuple& description);

  nb::object owner_;
  nb::ndarray<nb::ro> tensor_;
};

/// `by_type[type(array)]` must give the array's library, and `is_array_by_type[type(x)]` a bool.
void set_libraries(nb::handle by_type, nb::handle is_array_by_type);

/// NumPy's scalars support DLPack too, but are no arrays.
bool is_array(nb::handle object);

}  // namespace tilewright::bindings
