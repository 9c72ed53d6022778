#include "device/source_tokens.hpp"

#include <algorithm>
#include <cctype>
#include <string>

#include "device/user_source.hpp"

namespace tilewright {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

bool is_word_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

// Each of the next functions returns the length of what `text` starts with, or 0.

/// A backslash at the end of a line joins it to the next.
std::size_t splice_length(std::string_view text) {
  if (!text.starts_with('\\')) return 0;
  const std::size_t end = text.find_first_not_of(" \t", 1);
  if (end == std::string_view::npos || !ends_line(text[end])) return 0;
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

std::size_t comment_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (!text.starts_with("//")) return 0;
  std::size_t end = 0;
  while (end < text.size() && !ends_line(text[end]))
    end += std::max<std::size_t>(1, splice_length(text.substr(end)));
  return end;
}

/// A quote that is not closed, as in `#error don't`, ends with its line.
std::size_t quoted_length(std::string_view text, char closer) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != closer && !ends_line(text[end]))
    end += text[end] == '\\' ? std::max<std::size_t>(2, splice_length(text.substr(end))) : 1;
  return end < text.size() && text[end] == closer ? end + 1 : std::min(end, text.size());
}

std::size_t word_length(std::string_view text) {
  const bool is_number = is_digit(text[0]);
  std::size_t end = 0;
  while (end < text.size() &&
         (is_word_letter(text[end]) || (is_number && (text[end] == '.' || text[end] == '\''))))
    ++end;
  const std::string_view word = text.substr(0, end);
  const bool opens_raw_string =
      text.substr(end).starts_with('"') &&
      (word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R");
  if (!opens_raw_string) return end;
  const std::string closer =
      ')' + std::string(text.substr(end + 1, text.find('(', end) - end - 1)) + '"';
  const std::size_t found = text.find(closer, end);
  return found == std::string_view::npos ? text.size() : found + closer.size();
}

std::size_t token_length(std::string_view text, bool may_be_header) {
  if (text[0] == '"' || text[0] == '\'') return quoted_length(text, text[0]);
  if (text[0] == '<' && may_be_header) return quoted_length(text, '>');
  if (is_word_letter(text[0])) return word_length(text);
  const std::string_view two = text.substr(0, 2);
  return two == "==" || two == "!=" || two == "<=" || two == ">=" || two == "::" || two == "<<" ||
                 two == "->"
             ? 2
             : 1;
}

}  // namespace

bool is_identifier(std::string_view token) {
  return !token.empty() && !is_digit(token[0]) && std::ranges::all_of(token, is_word_letter);
}

std::vector<TokenList> token_lines(std::string_view source) {
  std::vector<TokenList> lines(1);
  for (std::string_view rest = without_byte_order_mark(source); !rest.empty();) {
    TokenList& line = lines.back();
    std::size_t length = std::max(splice_length(rest), comment_length(rest));
    if (length == 0 && std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      length = token_length(rest, line.size() == 2 && line[0] == "#" && line[1] == "include");
      line.push_back(rest.substr(0, length));
    } else if (ends_line(rest[0]) && !line.empty()) {
      lines.emplace_back();
    }
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::vector<SourceToken> source_tokens(std::string_view text) {
  std::vector<SourceToken> tokens;
  for (const TokenList& line : token_lines(text)) {
    const std::string_view directive = line[0] == "#" ? line[line.size() > 1 ? 1 : 0] : "";
    for (const std::string_view token : line) tokens.push_back({token, directive});
  }
  return tokens;
}

}  // namespace tilewright
