#include "user/streaming/ptx_module.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "io/quantities.hpp"

namespace tilewright::ptx {
namespace {

constexpr std::string_view spaces = " \t\r\n";

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '%';
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

/// The position after the next `mark`, or else the text's end.
std::size_t past(std::string_view text, std::string_view mark, std::size_t from = 0) {
  const std::size_t at = text.find(mark, from);
  return at == std::string_view::npos ? text.size() : at + mark.size();
}

std::string without_comments(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    std::size_t length = 1;
    if (text.starts_with("//")) {
      length = past(text, "\n");
      code += '\n';
    } else if (text.starts_with("/*")) {
      length = past(text, "*/", 2);
      code += ' ';
    } else {
      if (text.starts_with('"')) length = past(text, "\"", 1);  // A path may have // in it.
      code += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
  return code;
}

/// Whether the directive declares or defines a function.
bool is_header(std::string_view directive) {
  const std::string_view start = directive.substr(0, directive.find_first_of("({;="));
  return start.find(".entry") != std::string_view::npos ||
         start.find(".func") != std::string_view::npos;
}

/// The length of the statement that `code` starts with.
std::size_t statement_length(std::string_view code) {
  if (code.starts_with('{') || code.starts_with('}')) return 1;
  const std::string_view word = code.substr(0, code.find_first_of(spaces));
  if (word == ".loc" || word == ".file" || word == ".version" || word == ".target" ||
      word == ".address_size")
    return past(code, "\n");
  if (word == ".section") return past(code, "}");
  if (code.starts_with('.') && is_header(code))
    return code.at(code.find_first_of("{;")) == '{' ? code.find('{') : past(code, ";");

  const std::string_view rest(std::ranges::find_if_not(code, is_name_letter), code.end());
  const bool is_label = trimmed(rest.substr(0, 8)).starts_with(':');
  return past(code, is_label ? ":" : ";");
}

/// Splits at the commas that are in no brackets.
std::vector<std::string> list_of(std::string_view text) {
  std::vector<std::string> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const char letter = i < text.size() ? text[i] : ',';
    if (letter == '[' || letter == '{' || letter == '(') ++depth;
    if (letter == ']' || letter == '}' || letter == ')') --depth;
    if (letter != ',' || depth > 0) continue;
    const std::string_view item = trimmed(text.substr(start, i - start));
    if (!item.empty()) items.emplace_back(item);
    start = i + 1;
  }
  return items;
}

Instruction instruction_of(std::string_view text) {
  text.remove_suffix(1);  // The semicolon.
  const auto take = [&](std::string_view ends) {
    const std::string word(text.substr(0, text.find_first_of(ends)));
    text = trimmed(text.substr(word.size()));
    return word;
  };
  Instruction instruction;
  if (text.starts_with('@')) instruction.guard = take(spaces).substr(1);
  instruction.opcode = split(take(" \t\r\n[{(%"), '.');
  instruction.operands = list_of(text);
  return instruction;
}

// A header is `.entry name(parameters) directives` or `.func (result) name(parameters)`.
Function function_of(std::string_view header, std::size_t position) {
  const bool is_kernel = header.find(".entry") != std::string_view::npos;
  header = trimmed(header.substr(past(header, is_kernel ? ".entry" : ".func")));
  if (header.starts_with('(')) header = trimmed(header.substr(past(header, ")")));
  Function function = {names_in(header).at(0), {}, is_kernel, position, position};
  header = header.substr(past(header, "("));
  for (const std::string& parameter : list_of(header.substr(0, header.find(')'))))
    function.parameters.push_back(names_in(parameter).at(0));
  return function;
}

}  // namespace

bool Instruction::has(std::string_view qualifier) const {
  return std::ranges::count(opcode, qualifier) > 0;
}

bool Instruction::has_prefix(std::string_view prefix) const {
  return std::ranges::any_of(opcode,
                             [&](const std::string& part) { return part.starts_with(prefix); });
}

std::string Instruction::text() const {
  return fmt::format("{}{} {};", guard.empty() ? "" : "@" + guard + " ", fmt::join(opcode, "."),
                     fmt::join(operands, ", "));
}

Module::Module(std::string_view text) {
  const std::string all = without_comments(text);
  int depth = 0;
  for (std::string_view code = trimmed(all); !code.empty();) {
    const std::size_t length = statement_length(code);
    Statement own = {std::string(trimmed(code.substr(0, length)))};
    code = trimmed(code.substr(length));

    if (own.text == "{" && depth++ == 0)
      functions.push_back(function_of(statements.back().text, statements.size() - 1));
    if (own.text == "}" && --depth == 0) functions.back().end = statements.size();
    if (depth > 0 && own.text.size() > 1 && own.text.ends_with(';') && !own.text.starts_with('.'))
      own.instruction = instruction_of(own.text);
    statements.push_back(std::move(own));
  }
}

std::string Module::text() const {
  std::string all;
  for (const Statement& statement : statements) all += statement.text + '\n';
  return all;
}

std::vector<std::string> names_in(std::string_view operand) {
  std::vector<std::string> names;
  for (const auto* at = operand.begin(); at != operand.end();) {
    const auto* const end = std::find_if_not(at, operand.end(), is_name_letter);
    // What follows a dot is a qualifier, or a component as in %tid.x.
    const bool is_name = end != at && std::isdigit(static_cast<unsigned char>(*at)) == 0 &&
                         (at == operand.begin() || at[-1] != '.');
    if (is_name) names.emplace_back(at, end);
    at = end == at ? at + 1 : end;
  }
  return names;
}

}  // namespace tilewright::ptx
