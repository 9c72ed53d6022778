// Splits C++ source into tokens, without preprocessing it.
#pragma once

#include <string_view>
#include <vector>

namespace tilewright {

struct SourceToken {
  std::string_view text;
  /// The preprocessor directive that it is part of, such as "define". Empty in ordinary code.
  std::string_view directive{};

  /// Whether it is an identifier or a keyword.
  bool is_name() const;
};

/// Comments are left out, and a string is one token. The tokens point into `text`.
std::vector<SourceToken> source_tokens(std::string_view text);

}  // namespace tilewright
