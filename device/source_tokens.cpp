#include "device/source_tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

namespace tilewright {
namespace {

bool is_digit(unsigned char letter) { return std::isdigit(letter) != 0; }
bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

std::size_t length_through(std::string_view text, std::string_view ending, std::size_t from) {
  return std::min(text.find(ending, from), text.size()) + ending.size();
}

/// The length of the comment, blank or line continuation that `text` starts with, or 0.
std::size_t blank_at(std::string_view text) {
  if (text.starts_with("//")) return length_through(text, "\n", 2) - 1;
  if (text.starts_with("/*")) return length_through(text, "*/", 2);
  if (text.starts_with("\\\n") || text.starts_with("\\\r\n")) return text.find('\n') + 1;
  return std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : 0;
}

std::size_t token_at(std::string_view text) {
  std::size_t end = 1;
  if (text.starts_with("R\"") && text.find('(') != std::string_view::npos)
    return length_through(text, ")" + std::string(text.substr(2, text.find('(') - 2)) + '"', 2);
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return end < text.size() && text[end] == '\n' ? end : end + 1;
  }
  if (is_word_letter(text[0])) {
    const auto continues = [&](char letter) {
      return is_word_letter(letter) || (is_digit(text[0]) && (letter == '.' || letter == '\''));
    };
    return std::ranges::find_if_not(text, continues) - text.begin();
  }
  for (const std::string_view pair : {"::", "->", "==", "!=", "<=", ">="}) {
    if (text.starts_with(pair)) return 2;
  }
  return 1;
}

}  // namespace

bool SourceToken::is_name() const {
  return !text.empty() && is_word_letter(text[0]) && !is_digit(text[0]) && text.back() != '"';
}

std::vector<SourceToken> source_tokens(std::string_view text) {
  std::vector<SourceToken> tokens;
  std::string_view directive;
  while (!text.empty()) {
    if (text[0] == '\n') directive = {};
    const std::size_t blank = blank_at(text);
    const std::string_view piece = text.substr(0, blank > 0 ? blank : token_at(text));
    text.remove_prefix(piece.size());
    if (blank > 0) continue;
    if (directive == "#") directive = tokens.back().directive = piece;
    if (directive.empty() && piece == "#") directive = piece;
    tokens.push_back({piece, directive});
  }
  return tokens;
}

}  // namespace tilewright
