#include "user/program/definitions.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "user/program/lexer.hpp"

namespace tilewright::program {
namespace {

bool opens(std::string_view token) { return token == "(" || token == "[" || token == "{"; }
bool closes(std::string_view token) { return token == ")" || token == "]" || token == "}"; }

/// `before` is the token in front of the value, which says where an empty value would stand.
Definition definition_of(std::string_view before, std::span<const std::string_view> value) {
  if (value.empty()) return {before.substr(before.size()), ""};
  const std::size_t length = value.back().data() - value.front().data() + value.back().size();
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the view spans several tokens.
  Definition definition = {{value.front().data(), length}, ""};
  for (const std::string_view token : value) definition.tokens += token;
  return definition;
}

/// Finds the declarations of one name among the tokens of the code.
class DeclarationFinder {
 public:
  DeclarationFinder(const TokenList& code, std::string_view name, Mentions& mentions)
      : code_(code), name_(name), mentions_(mentions) {}

  void run() {
    std::vector<std::string_view> brackets;
    for (std::size_t i = 0; i < code_.size(); ++i) {
      const std::string_view token = code_[i];
      if (opens(token)) brackets.push_back(token);
      if (closes(token) && !brackets.empty()) brackets.pop_back();
      if (token == name_ && i > 0 && names_a_type(code_[i - 1]))
        mentions_.other_declaration = token;
      // The default value of a parameter, of a function or of a template, is no definition.
      if (token == "template" && at(i + 1) == "<") resume_at_ = after_angles(i + 1);
      if (i < resume_at_ || (!brackets.empty() && brackets.back() == "(")) continue;
      if (token == "const" || token == "constexpr") read_constants(i + 1);
      if (token == "enum") read_enumerators(i + 1);
    }
  }

 private:
  static bool names_a_type(std::string_view token) {
    static const std::set<std::string_view> words = {
        "auto",  "bool",   "char",     "class", "double",   "float", "int", "long",
        "short", "struct", "typename", "uint",  "unsigned", "using", "dim3"};
    return words.contains(token) || token.ends_with("_t");
  }

  std::string_view at(std::size_t i) const { return i < code_.size() ? code_[i] : ";"; }

  std::size_t after_brackets(std::size_t i) const {
    for (int depth = 0; i < code_.size(); ++i) {
      if (opens(code_[i])) ++depth;
      if (closes(code_[i]) && --depth == 0) return i + 1;
    }
    return i;
  }

  std::size_t step(std::size_t i) const { return opens(at(i)) ? after_brackets(i) : i + 1; }

  std::size_t after_angles(std::size_t i) const {
    for (int depth = 0; at(i) != ";"; i = step(i)) {
      if (at(i) == "<") ++depth;
      if (at(i) == ">" && --depth == 0) return i + 1;
    }
    return i;
  }

  /// Where the expression that starts at `i` ends. A comma may also stand between template
  /// arguments, so it ends the expression only if another declarator follows.
  std::size_t end_of_expression(std::size_t i, bool at_any_comma) const {
    for (; at(i) != ";" && !closes(at(i)); i = step(i)) {
      if (at(i) != ",") continue;
      const std::size_t next = at(i + 1) == "*" || at(i + 1) == "&" ? i + 2 : i + 1;
      const std::string_view after = at(next + 1);
      if (at_any_comma ||
          (is_identifier(at(next)) && (after == "=" || after == "{" || after == "[")))
        break;
    }
    return i;
  }

  void add(std::size_t name, std::size_t begin, std::size_t end) {
    if (at(name) != name_ || end < begin || end > code_.size()) return;
    mentions_.definitions.push_back(
        definition_of(code_[begin - 1], std::span(code_).subspan(begin, end - begin)));
  }

  /// Reads on from a `const`, through the rest of the type and then each declarator.
  void read_constants(std::size_t i) {
    static const std::set<std::string_view> attributes = {"alignas", "__align__", "__attribute__",
                                                          "decltype"};
    while (at(i) != "const" && at(i) != "constexpr") {  // A later one reads the same declaration.
      const std::string_view next = at(i + 1);
      if (!is_identifier(at(i))) {
        if (at(i) != "::" && at(i) != "*" && at(i) != "&" && at(i) != ",") return;
        ++i;
      } else if (next == "<") {
        i = after_angles(i + 1);
      } else if (next == "=") {
        const std::size_t end = end_of_expression(i + 2, false);
        add(i, i + 2, end);
        i = end;
      } else if (opens(next) && !attributes.contains(at(i))) {
        const std::size_t end = after_brackets(i + 1);
        const bool is_variable = at(end) == ";" || at(end) == ",";
        if (next != "[" && !is_variable) return;  // It is a function.
        if (next != "[") add(i, i + 2, end - 1);
        i = next == "[" ? end_of_expression(end, false) : end;
      } else {
        i = opens(next) ? after_brackets(i + 1) : i + 1;
      }
    }
  }

  void read_enumerators(std::size_t i) {
    while (is_identifier(at(i)) || at(i) == ":" || at(i) == "::") ++i;
    if (at(i) != "{") return;
    for (std::size_t end = i; at(end) == "{" || at(end) == ",";) {
      i = end + 1;
      end = end_of_expression(i, true);
      if (at(i + 1) == "=") add(i, i + 2, end);
    }
  }

  const TokenList& code_;
  std::string_view name_;
  Mentions& mentions_;
  std::size_t resume_at_ = 0;
};

}  // namespace

Mentions find_mentions(std::string_view source, std::string_view name) {
  Mentions mentions;
  if (source.find(name) == std::string_view::npos) return mentions;
  const LexedSource lexed = lex(source);
  mentions.used = std::ranges::count(lexed.code, name) > 0;
  DeclarationFinder(lexed.code, name, mentions).run();
  for (const TokenList& line : lexed.directives) {
    if (line[0] == "error" || line[0] == "warning") continue;  // The rest of the line is prose.
    if (std::find(line.begin() + 1, line.end(), name) != line.end()) mentions.used = true;
    if (line.size() < 2 || line[0] != "define" || line[1] != name) continue;
    const bool takes_arguments =
        line.size() > 2 && line[2] == "(" && line[2].data() == line[1].data() + name.size();
    if (takes_arguments) {
      mentions.other_declaration = line[1];
    } else {
      mentions.definitions.push_back(definition_of(line[1], std::span(line).subspan(2)));
      mentions.definitions.back().is_macro = true;
    }
  }
  std::ranges::sort(mentions.definitions, {},
                    [](const Definition& one) { return one.value.data(); });
  return mentions;
}

std::size_t line_of(std::string_view source, std::string_view part) {
  return 1 + std::ranges::count(source.substr(0, part.data() - source.data()), '\n');
}

}  // namespace tilewright::program
