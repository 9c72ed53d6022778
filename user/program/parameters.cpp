#include "user/program/parameters.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "device/user_source.hpp"
#include "tilewright/error.hpp"
#include "user/program/lexer.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_files_named = 8;

/// A value must not reach beyond its own place in the source.
void require_one_expression(const std::string& name, const std::string& value) {
  const auto has = [&](const char* part) { return value.find(part) != std::string::npos; };
  const bool has_control = std::ranges::any_of(value, [](unsigned char one) { return one < ' '; });
  if (!value.empty() && !has_control && !has("//") && !has("/*") && !value.ends_with('\\')) return;
  throw InputError(fmt::format(
      "'{}' cannot be a value of {}: give a number, a type or an expression, on one line", value,
      name));
}

/// An expression gets parentheses, so that `N * 2` stays twice its value. A type such as `float*`
/// or `Tile<N + 1>` does not.
std::string as_macro_body(const std::string& value) {
  const bool has_operator = value.find_first_of("+-*/%&|^?<>", 1) != std::string::npos;
  const bool ends_in_operand = value.back() != '*' && value.back() != '&' && value.back() != '>';
  const bool is_plain = value.front() == '"' || value.ends_with("const") ||
                        value.find(">::") != std::string::npos ||
                        std::holds_alternative<double>(parse_value(value));
  return has_operator && ends_in_operand && !is_plain ? "(" + value + ")" : value;
}

}  // namespace

Parameters::Parameters(const Sources& sources, const Selection& asked) : sources_(sources) {
  for (const auto& [name, values] : asked.values) {
    if (!is_identifier(name))
      throw InputError(fmt::format("'{}' cannot be a parameter: use letters, digits and _", name));
    for (const Value& value : values) require_one_expression(name, format_value(value));
    const Places& places = places_[name] = find(name);
    if (places.defined_at_top.empty())
      as_written_.values[name] = parse_value(places.definitions.at(0).second.value);
  }
}

Parameters::Places Parameters::find(const std::string& name) const {
  Places places;
  std::vector<fs::path> users;
  std::vector<std::string> definitions;
  std::vector<std::string> others;
  for (const auto& [path, text] : sources_.texts) {
    const Mentions mentions = find_mentions(text, name);
    if (mentions.used) users.push_back(path);
    for (const Definition& one : mentions.definitions) {
      places.definitions.emplace_back(path, one);
      definitions.push_back(
          fmt::format("{} at {}:{}", one.tokens, shown(path), line_of(text, one.value)));
    }
    if (!mentions.other_declaration.empty())
      others.push_back(
          fmt::format("{}:{}", shown(path), line_of(text, mentions.other_declaration)));
  }
  if (users.empty()) {
    std::vector<std::string> files;
    for (const auto& [path, text] : sources_.texts) {
      if (files.size() < most_files_named) files.push_back(shown(path));
    }
    throw InputError(
        fmt::format("{} occurs nowhere in the code of {}{}: check its spelling", name,
                    files.empty() ? "this folder" : fmt::to_string(fmt::join(files, ", ")),
                    sources_.texts.size() > files.size() ? " and the others" : ""));
  }
  if (definitions.empty() && !others.empty()) {
    throw InputError(fmt::format(
        "{} is declared at {}, but not as a constant: make it const, constexpr or a #define", name,
        fmt::join(others, ", ")));
  }
  bool are_macros = true;
  for (const auto& [path, definition] : places.definitions) {
    are_macros = are_macros && definition.is_macro;
    if (definition.tokens == places.definitions[0].second.tokens) continue;
    throw InputError(
        fmt::format("the definitions of {} disagree, so it is unclear which to tune: {}. Give them "
                    "one value, or different names",
                    name, fmt::join(definitions, ", ")));
  }
  // If the build passes the macro too, a definition under #ifndef would never count.
  if (definitions.empty() || (are_macros && sources_.build_words.contains(name)))
    places.defined_at_top = users;
  for (const fs::path& path : sources_.immovable) {
    if (std::ranges::count(places.defined_at_top, path) > 0 ||
        std::ranges::any_of(places.definitions,
                            [&](const auto& one) { return one.first == path; })) {
      throw InputError(
          fmt::format("{} is in {}, which is included by its absolute path, so that no copy can "
                      "take its place: include it by a relative path",
                      name, shown(path)));
    }
  }
  return places;
}

Edits Parameters::edits(const Config& config, LineNumbers line_numbers) const {
  Edits all;
  std::map<fs::path, std::vector<std::string>> top_lines;
  for (const auto& [name, value] : config.values) {
    const auto found = places_.find(name);
    if (found == places_.end())
      throw InputError(fmt::format("{} is not among the parameters that --set names", name));
    const std::string text = format_value(value);
    require_one_expression(name, text);
    for (const auto& [path, definition] : found->second.definitions) {
      if (definition.value == text) continue;
      const std::string& source = sources_.texts.at(path);
      const auto begin = static_cast<std::size_t>(definition.value.data() - source.data());
      const bool needs_space = definition.is_macro && definition.value.empty();
      all[path].push_back(
          {begin, begin + definition.value.size(),
           (needs_space ? " " : "") + (definition.is_macro ? as_macro_body(text) : text)});
    }
    for (const fs::path& path : found->second.defined_at_top) {
      top_lines[path].push_back("#undef " + name);
      top_lines[path].push_back(fmt::format("#define {} {}", name, as_macro_body(text)));
    }
  }
  for (auto& [path, lines] : top_lines) {
    const std::string& source = sources_.texts.at(path);
    if (line_numbers == LineNumbers::kept) lines.emplace_back("#line 1");
    const std::string_view newline = source.find("\r\n") == std::string::npos ? "\n" : "\r\n";
    const std::size_t top = source.size() - without_byte_order_mark(source).size();
    all[path].push_back({top, top, fmt::format("{}{}", fmt::join(lines, newline), newline)});
  }
  for (auto& [path, list] : all) std::ranges::sort(list, {}, &Edit::begin);
  return all;
}

std::string edited(std::string text, const std::vector<Edit>& edits) {
  // The last comes first, so that the positions of the others hold.
  std::for_each(edits.rbegin(), edits.rend(), [&](const Edit& edit) {
    text.replace(edit.begin, edit.end - edit.begin, edit.text);
  });
  return text;
}

std::string shown(const fs::path& path) {
  const fs::path here = fs::current_path();
  return is_within(path, here) ? path.lexically_relative(here) : path;
}

}  // namespace tilewright::program
