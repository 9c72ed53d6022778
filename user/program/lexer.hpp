// Separates a source's directives from its code, with no macro expanded.
#pragma once

#include <string_view>
#include <vector>

#include "device/source_tokens.hpp"

namespace tilewright::program {

/// Comments are in neither list, nor is anything under `#if 0`.
struct LexedSource {
  TokenList code;
  std::vector<TokenList> directives;  ///< Each without its #, as in {"define", "TILE", "32"}.
};

LexedSource lex(std::string_view source);

}  // namespace tilewright::program
