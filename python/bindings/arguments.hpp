// Python values as a kernel's arguments, checked against its signature.
#pragma once

#include <string>

#include "python/bindings/array.hpp"
#include "user/t1/signature.hpp"

namespace tilewright::bindings {

/// A parameter of a kernel, with what messages call it, such as "argument 2 (x)".
struct NamedParameter : KernelParameter {
  std::string label;
};

/// Throws InputError unless the kernel can take the array's address there.
void require_suitable(const NamedParameter& parameter, const Array& array);

/// Writes the parameter's bytes. A number is converted if it fits, None is a null pointer, and a
/// struct is any object with a buffer of its size. Throws InputError for the rest.
void pack(const NamedParameter& parameter, nb::handle value, std::byte* to);

}  // namespace tilewright::bindings
