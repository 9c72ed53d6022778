// Cuts C++ source into tokens, as the preprocessor would, but with no macro expanded.
#pragma once

#include <string_view>
#include <vector>

namespace tilewright::program {

/// Each token is a view of the source, so its address gives its position.
using Tokens = std::vector<std::string_view>;

/// Comments are in neither list, nor is anything under `#if 0`.
struct LexedSource {
  Tokens code;
  std::vector<Tokens> directives;  ///< Each without its #, as in {"define", "TILE", "32"}.
};

LexedSource lex(std::string_view source);

bool is_identifier(std::string_view token);

/// The source without a UTF-8 byte order mark.
std::string_view after_bom(std::string_view source);

}  // namespace tilewright::program
