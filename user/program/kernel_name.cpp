#include "user/program/kernel_name.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <utility>

namespace tilewright::program {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// The position of the parenthesis that opens the parameter list.
std::size_t parameter_list(std::string_view signature) {
  if (!signature.ends_with(')')) return npos;
  int depth = 0;
  for (std::size_t i = signature.size(); i-- > 0;) {
    if (signature[i] == ')') ++depth;
    if (signature[i] == '(' && --depth == 0) return i;
  }
  return npos;
}

std::string_view element_type(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> reals = {
      {{"float", "f32"}, {"double", "f64"}, {"__half", "f16"}, {"__nv_bfloat", "bf16"}}};
  constexpr std::array<std::string_view, 10> integers = {
      "bool", "char", "short", "int", "long", "longlong", "uchar", "ushort", "uint", "ulong"};
  if (name.ends_with(" volatile")) name.remove_suffix(std::string_view(" volatile").size());
  if (name.starts_with("unsigned ") || name.starts_with("signed ") || name == "long long")
    return "int";
  // A vector type, such as float4, holds the numbers that it is named after.
  name = name.substr(0, name.find_first_of("123456789"));
  for (const auto& [spelled, type] : reals) {
    if (name == spelled) return type;
  }
  return std::ranges::count(integers, name) > 0 ? "int" : "unknown";
}

}  // namespace

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

std::string_view without_signature(std::string_view signature) {
  if (signature.starts_with("void ")) signature.remove_prefix(std::string_view("void ").size());
  return signature.substr(0, parameter_list(signature));
}

std::vector<OutputParameter> output_parameters(std::string_view signature) {
  const std::size_t open = parameter_list(signature);
  if (open == npos) return {};
  std::vector<OutputParameter> outputs;
  std::size_t position = 0;
  std::size_t start = open + 1;
  int angles = 0;
  int parentheses = 0;
  for (std::size_t i = start; i < signature.size(); ++i) {
    const char letter = signature[i];
    // An expression among template arguments may hold a lone < or >. Positions after it are unsure.
    if (letter == '(' && angles > 0) break;
    if (letter == '<' || letter == '>') angles += letter == '<' ? 1 : -1;
    if (letter == '(' || letter == ')') parentheses += letter == '(' ? 1 : -1;
    if (parentheses >= 0 && (letter != ',' || angles != 0 || parentheses != 0)) continue;
    std::string_view type = signature.substr(start, i - start);
    if (type.ends_with('*') && !type.ends_with(" const*")) {
      type.remove_suffix(1);
      outputs.push_back({position, element_type(type)});
    }
    ++position;
    start = i + std::string_view(", ").size();
  }
  return outputs;
}

}  // namespace tilewright::program
