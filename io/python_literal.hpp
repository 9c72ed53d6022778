#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace tilewright {

/// What Python's `repr` writes for the values of a `.npy` header. It refers to the parsed text.
struct PythonLiteral {
  enum class Type { string, integer, boolean, tuple, list, dict };

  Type type = Type::string;
  std::string_view source{};           ///< As it was written.
  std::string_view text{};             ///< Between a string's quotes, with its escapes as they are.
  std::int64_t number = 0;             ///< Of an integer, which has no sign, or of a boolean.
  std::vector<PythonLiteral> items{};  ///< A dict's keys and values take turns.
};

/// Throws an InputError that gives the position of the fault.
PythonLiteral parse_python_literal(std::string_view text);

}  // namespace tilewright
