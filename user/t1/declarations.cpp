#include "user/t1/declarations.hpp"

#include <algorithm>
#include <utility>

namespace tilewright {
namespace {

using Tokens = std::span<const SourceToken>;

std::vector<SourceToken> without_directives(Tokens tokens) {
  std::vector<SourceToken> code;
  std::ranges::copy_if(tokens, std::back_inserter(code),
                       [](const SourceToken& token) { return token.directive.empty(); });
  return code;
}

bool is_any(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, text) > 0;
}

Declared declared_by(Tokens item) {
  Declared declared;
  const auto equals = std::ranges::find(item, "=", &SourceToken::text);
  for (auto token = equals; token != item.end(); ++token)
    declared.default_value += token == equals ? "" : token->text;
  const auto end = std::ranges::find(item.begin(), equals, "[", &SourceToken::text);
  for (auto token = item.begin(); token != end; ++token) declared.type.emplace_back(token->text);
  if (declared.type.size() > 1 && end[-1].is_name() && end[-2].text != "::" &&
      !is_any(end[-1].text,
              {"int", "long", "short", "char", "float", "double", "const", "__restrict__"})) {
    declared.name = declared.type.back();
    declared.type.pop_back();
  }
  return declared;
}

/// Reads the list that the `(` or `<` at `at` opens, and leaves `at` on its closing bracket.
std::vector<Declared> read_list(Tokens code, std::size_t& at) {
  std::vector<Declared> items;
  std::string open(code[at].text);
  for (std::size_t start = ++at; at < code.size() && code[at].text != ";"; ++at) {
    const std::string_view text = code[at].text;
    // Within inner parentheses, < and > are comparisons.
    const bool in_expression = open.size() > 1 && open.back() != '<';
    if (is_any(text, {"(", "[", "{"}) || (text == "<" && !in_expression)) open += text;
    if (text == ">" && open.back() == '<') open.pop_back();
    if (is_any(text, {")", "]", "}"}))
      open.resize(std::min(open.find_last_not_of('<'), open.size() - 1));
    if (!open.empty() && (text != "," || open.size() > 1)) continue;
    if (at > start) items.push_back(declared_by(code.subspan(start, at - start)));
    if (open.empty()) break;
    start = at + 1;
  }
  return items;
}

bool opens_a_template(Tokens code, std::size_t at) {
  return code[at].text == "template" && at + 1 < code.size() && code[at + 1].text == "<";
}

/// Reads from `__global__` to the end of the body. The name stays empty if there is no body.
KernelDeclaration read_kernel(Tokens code, std::size_t& at) {
  KernelDeclaration kernel;
  for (++at; at < code.size() && !is_any(code[at].text, {"{", ";"}); ++at) {
    if (code[at].text != "(") continue;
    const SourceToken& before = code[at - 1];
    std::vector<Declared> list = read_list(code, at);
    // Attributes, such as __launch_bounds__, have parentheses too.
    if (!before.is_name() || before.text.ends_with("__") ||
        is_any(before.text, {"noexcept", "requires"}))
      continue;
    kernel.name = before.text;
    kernel.parameters = std::move(list);
  }
  if (at >= code.size() || code[at].text == ";") return {};
  for (int depth = 1; depth > 0 && ++at < code.size();) {
    depth += code[at].text == "{" ? 1 : code[at].text == "}" ? -1 : 0;
    kernel.words.emplace(code[at].text);
    if (code[at - 1].text == ".")
      kernel.words.insert(std::string(code[at - 2].text) + "." + std::string(code[at].text));
  }
  return kernel;
}

}  // namespace

std::vector<KernelDeclaration> find_kernels(Tokens tokens) {
  const std::vector<SourceToken> code = without_directives(tokens);
  std::vector<KernelDeclaration> kernels;
  std::vector<std::string> scopes = {""};  // The qualifier that holds within each open brace.
  std::vector<Declared> template_parameters;
  std::string next_scope;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const std::string_view text = code[at].text;
    if (opens_a_template(code, at)) {
      template_parameters = read_list(code, ++at);
    } else if (text == "namespace") {
      while (at + 1 < code.size() && (code[at + 1].is_name() || code[at + 1].text == "::"))
        next_scope += code[++at].text;
    } else if (text == "__global__") {
      KernelDeclaration kernel = read_kernel(code, at);
      kernel.template_parameters = std::exchange(template_parameters, {});
      if (kernel.name.empty()) continue;
      kernel.name.insert(0, scopes.back());
      // Both branches of an #if may define it.
      if (std::ranges::count(kernels, kernel.name, &KernelDeclaration::name) == 0)
        kernels.push_back(kernel);
    } else if (is_any(text, {"{", "}", ";"})) {
      if (text == "{")
        scopes.push_back(scopes.back() + next_scope + (next_scope.empty() ? "" : "::"));
      if (text == "}" && scopes.size() > 1) scopes.pop_back();
      template_parameters.clear();
      next_scope.clear();
    }
  }
  return kernels;
}

std::set<std::string> template_parameter_names(Tokens tokens) {
  const std::vector<SourceToken> code = without_directives(tokens);
  std::set<std::string> names;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (!opens_a_template(code, at)) continue;
    for (const Declared& parameter : read_list(code, ++at)) names.insert(parameter.name);
  }
  return names;
}

}  // namespace tilewright
