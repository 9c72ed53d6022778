#include "python/bindings/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "tilewright/error.hpp"

namespace tilewright::bindings {

Call::Call(const nb::tuple& arguments, const Shape& size, const KeyRules& rules) {
  arrays.reserve(arguments.size());
  key.reserve(arguments.size() + size.size() + 2);
  std::int64_t longest = 0;
  for (const nb::handle argument : arguments) {
    std::int64_t part = 0;
    if (is_array(argument)) {
      const Array& array = *arrays.emplace_back(argument);
      stream.add(array);
      has_host_arrays = has_host_arrays || array.gpu == cpu_device;
      longest = std::max(longest, array.elements());
      part = array.element_bytes << 8 | array.kind;
    } else {
      if (PyIndex_Check(argument.ptr()) != 0 &&
          std::ranges::count(rules.varying, arrays.size()) == 0) {
        part = static_cast<std::int64_t>(PyLong_AsUnsignedLongLongMask(argument.ptr()));
        PyErr_Clear();  // If the conversion failed, `pack` reports it later.
      }
      arrays.emplace_back();
    }
    key.push_back(part);
  }
  key.push_back(stream.gpu());
  if (rules.size_is_longest_array) key.push_back(longest);
  for (const std::int64_t side : size) key.push_back(side);
}

Packed::Packed(const Loaded& loaded, const nb::tuple& arguments, const Call& call) {
  constexpr std::size_t alignment = 16;
  const int gpu = loaded.device->info().index;
  std::size_t total = 0;
  for (const NamedParameter& parameter : loaded.parameters)
    total += parameter.type.bytes + alignment;
  bytes.resize(total);
  addresses.reserve(arguments.size());
  std::byte* next = bytes.data();
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const NamedParameter& parameter = loaded.parameters[i];
    const std::optional<Array>& array = call.arrays[i];
    if (array && parameter.type.is_pointer) {
      require_suitable(parameter, *array);
      if (array->gpu != gpu && array->gpu != cpu_device) {
        throw InputError(fmt::format("{} is on GPU {}, and an earlier array is on GPU {}",
                                     parameter.label, array->gpu, gpu));
      }
      std::memcpy(next, &array->data, sizeof(void*));
    } else {
      pack(parameter, arguments[i], next);
    }
    addresses.push_back(next);
    next += (parameter.type.bytes + alignment - 1) / alignment * alignment;
  }
}

}  // namespace tilewright::bindings
