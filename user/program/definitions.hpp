// Finds where a source file gives a name its value.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilewright::program {

struct Definition {
  std::string_view value;  ///< A view of the source. It is empty after a bare `#define NAME`.
  std::string tokens;      ///< The value without spaces and comments, for comparing.
  bool is_macro = false;
};

struct Mentions {
  /// By `#define`, as a `const` or `constexpr` variable, or as an enumerator.
  std::vector<Definition> definitions;
  /// Where it is declared as something whose value cannot be set, such as a plain variable.
  std::string_view other_declaration;
  bool used = false;  ///< Whether the name occurs at all, outside comments and strings.
};

Mentions find_mentions(std::string_view source, std::string_view name);

/// The line, counted from 1, on which a view of the source begins.
std::size_t line_of(std::string_view source, std::string_view part);

}  // namespace tilewright::program
