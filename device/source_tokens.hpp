// Splits C++ source into tokens, without preprocessing it.
#pragma once

#include <string_view>
#include <vector>

namespace tilewright {

/// Each token is a view of the source, so its address gives its position. Comments are left out,
/// and a string is one token.
using TokenList = std::vector<std::string_view>;

/// Whether it is a name or a keyword.
bool is_identifier(std::string_view token);

/// The lines that have tokens, with those that a backslash joins as one.
std::vector<TokenList> token_lines(std::string_view source);

struct SourceToken {
  std::string_view text;
  /// The preprocessor directive that it is part of, such as "define". Empty in ordinary code.
  std::string_view directive{};

  bool is_name() const { return is_identifier(text); }
};

/// The same tokens as one list.
std::vector<SourceToken> source_tokens(std::string_view text);

}  // namespace tilewright
