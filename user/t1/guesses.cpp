#include "user/t1/guesses.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <regex>

#include "runtime/core/problem.hpp"

namespace tilewright {
namespace {

// By the number of axes.
constexpr std::array usual_sides = {1 << 22, 2048, 128};
constexpr std::array usual_threads = {256, 16, 8};

bool has_word(const std::vector<std::string>& words, const char* word) {
  return std::ranges::count(words, word) > 0;
}

/// The value, and then its half and its double if it looks like a size. Empty if it is no number.
std::string around(std::string_view text) {
  const Value value = parse_value(text);
  const auto* const whole = std::get_if<std::int64_t>(&value);
  if (std::holds_alternative<std::string>(value)) return "";
  if (whole == nullptr || *whole < 0 || *whole > 1024)
    return fmt::format("[{}]", format_value(value));
  if (*whole <= 1) return *whole == 0 ? "[0, 1]" : "[1, 2]";
  return fmt::format("[{}, {}, {}]", *whole, *whole / 2, 2 * *whole);
}

/// T1's name for a type of that size, which may be a vector such as float4.
Json type_keys(ArgumentType type, std::size_t bytes) {
  if (type.kind == 'V') return {{"Type", "custom"}, {"TypeSize", bytes == 0 ? 4 : bytes}};
  const std::size_t lanes = bytes / type.number_bytes;
  type.is_pointer = false;
  type.bytes = type.number_bytes;
  return {{"Type", to_string(type) + (lanes > 1 ? std::to_string(lanes) : "")}};
}

}  // namespace

Guesses::Guesses(const KernelDeclaration& kernel, std::span<const SourceToken> tokens,
                 std::size_t own_tokens)
    : kernel_(kernel), tokens_(tokens), name_(kernel.name) {
  for (const char* index : {"blockIdx.", "threadIdx."}) {
    if (kernel.words.contains(index + std::string("y"))) axes_ = std::max(axes_, 2);
    if (kernel.words.contains(index + std::string("z"))) axes_ = 3;
  }
  add_template_parameters();
  add_macros(own_tokens);
}

bool Guesses::has(const std::string& name) const {
  return std::ranges::any_of(parameters_, [&](const Json& one) { return one["Name"] == name; });
}

void Guesses::add(const std::string& name, const std::string& values, const std::string& why) {
  if (has(name)) return;
  const char* const type = values.starts_with("['")                          ? "string"
                           : values.find_first_of(".e") != std::string::npos ? "float"
                                                                             : "int";
  parameters_.push_back(
      {{"Name", name}, {"Type", type}, {"Values", values}, {"_guess", "Values, for " + why}});
}

void Guesses::add_template_parameters() {
  std::vector<std::string> names;
  for (const Declared& one : kernel_.template_parameters) {
    const std::string& name = names.emplace_back(
        one.name.empty() ? fmt::format("TEMPLATE_{}", names.size() + 1) : one.name);
    std::string values = around(one.default_value);
    if (has_word(one.type, "class") || has_word(one.type, "typename")) {
      values = one.default_value == "double" || one.default_value == "int"
                   ? "['" + one.default_value + "']"
                   : "['float']";
    } else if (has_word(one.type, "bool")) {
      values = one.default_value == "true" ? "[1, 0]" : "[0, 1]";
    } else if (values.empty()) {
      values = block_axis(name) < 0 ? around("8") : block_values(block_axis(name));
    }
    add(name, values, "a template parameter");
  }
  if (!names.empty()) name_ += fmt::format("<{}>", fmt::join(names, ", "));
}

void Guesses::add_macros(std::size_t own_tokens) {
  // Headers have many macros that are nothing to this kernel.
  const auto matters = [&](const SourceToken& token) {
    return &token < tokens_.data() + own_tokens || kernel_.words.contains(std::string(token.text));
  };
  std::set<std::string_view> defined;
  std::set<std::string_view> guarded;
  for (std::size_t i = 1; i + 1 < tokens_.size(); ++i) {
    const std::string_view name = tokens_[i].text;
    const std::string_view before = tokens_[i - 1].text;
    if (before == "ifndef" || before == "defined" || (i > 1 && tokens_[i - 2].text == "defined"))
      guarded.insert(name);
    if (before != "define") continue;
    defined.insert(name);
    const bool is_one_token =
        tokens_[i + 1].directive == "define" &&
        (i + 2 == tokens_.size() || tokens_[i + 2].text == "#" || tokens_[i + 2].directive.empty());
    if (const std::string values = around(tokens_[i + 1].text);
        guarded.contains(name) && matters(tokens_[i]) && is_one_token && !values.empty())
      add(std::string(name), values, "a macro with a default");
  }
  for (const SourceToken& token : tokens_) {
    static const std::regex of_others(
        "_.*|if|elif|defined|true|false|and|or|not|kernel_tuner|.*(CUDA|VERSION).*");
    const std::string name(token.text.substr(0, 200));
    if ((token.directive == "if" || token.directive == "elif") && token.is_name() &&
        matters(token) && !defined.contains(name) && !guarded.contains(name) &&
        !std::regex_match(name, of_others))
      add(name, block_axis(name) < 0 ? "[1, 0]" : block_values(block_axis(name)),
          "a macro that an #if tests");
  }
}

bool Guesses::add_undefined(const std::string& name) {
  if (std::ranges::count(tokens_, name, &SourceToken::text) == 0) return false;
  const auto is_called = [&](const SourceToken& one, const SourceToken& next) {
    return one.text == name && next.text == "(";
  };
  const auto is_declared = [&](const SourceToken& one, const SourceToken& next) {
    return one.text == name && next.is_name() && one.directive.empty() && next.directive.empty();
  };
  const bool is_type = std::ranges::adjacent_find(tokens_, is_declared) != tokens_.end() ||
                       std::ranges::any_of(kernel_.parameters, [&](const Declared& one) {
                         return has_word(one.type, name.c_str());
                       });
  if (has(name) || (!is_type && std::ranges::adjacent_find(tokens_, is_called) != tokens_.end()))
    return false;
  add(name,
      is_type                ? "['float']"
      : block_axis(name) < 0 ? "[1, 2, 4]"
                             : block_values(block_axis(name)),
      "a name that the source does not define");
  return true;
}

int Guesses::block_axis(const std::string& name) const {
  static const std::regex threads(
      "(block_?(size|dim|threads)?|(n|num_?)?threads(_per_block)?|work_group_size)_?([xyz]?)",
      std::regex::icase);
  std::smatch match;
  if (name.size() > 40 || !std::regex_match(name, match, threads)) return -1;
  return match[5].length() == 0 ? 0 : std::tolower(match[5].str()[0]) - 'x';
}

std::string Guesses::block_values(int axis) const {
  return axis < axes_ ? around(std::to_string(usual_threads.at(axes_ - 1))) : "[1]";
}

/// Reads declarations as plain as `__constant__ float name[64]`.
Json Guesses::symbols() const {
  Json arguments = Json::array();
  for (std::size_t i = 0; i + 5 < tokens_.size(); ++i) {
    const auto text = [&](std::size_t ahead) { return std::string(tokens_[i + ahead].text); };
    if (text(0) != "__constant__" || !kernel_.words.contains(text(2)) ||
        (text(1) != "float" && text(1) != "double" && text(1) != "int"))
      continue;
    const auto rest = tokens_.subspan(i);
    const auto end = std::ranges::find(rest, ";", &SourceToken::text);
    if (std::ranges::find(rest.begin(), end, "=", &SourceToken::text) != end) continue;
    const bool has_length = text(3) == "[" && text(5) == "]" && !around(text(4)).empty();
    arguments.push_back({{"Name", text(2)},
                         {"Type", text(1) == "int" ? "int32" : text(1)},
                         {"MemoryType", "Symbol"},
                         {"Size", has_length ? text(4) : "1"},
                         {"FillType", "Random"},
                         {"_guess", "Size and FillType"}});
  }
  return arguments;
}

Json Guesses::document(const std::string& file, const Signature& signature) const {
  Json parameters = parameters_;
  Json block;
  Json grid;
  std::vector<std::string> sides;
  for (int axis = 0; axis < axes_; ++axis) {
    const auto own = std::ranges::find_if(
        parameters_, [&](const Json& one) { return block_axis(one["Name"]) == axis; });
    std::string threads = std::to_string(usual_threads.at(axes_ - 1));
    if (own != parameters_.end()) {
      threads = (*own)["Name"];
    } else if (kernel_.words.contains(fmt::format("blockDim.{}", "xyz"[axis]))) {
      threads = fmt::format("block_size_{}", "xyz"[axis]);
      parameters.push_back({{"Name", threads},
                            {"Type", "int"},
                            {"Values", block_values(axis)},
                            {"_guess", "Values, for a kernel that reads blockDim"}});
    }
    const std::string letter(1, "XYZ"[axis]);
    sides.push_back(fmt::format("ProblemSize[{}]", axis));
    block[letter] = threads;
    grid[letter] = fmt::format("math.ceil({} / {})", sides.back(), threads);
  }
  block["_guess"] = "The threads of a block";
  grid["_guess"] = "The blocks, for one element a thread";
  if (kernel_.words.contains("this_grid"))
    grid = {{"X", "Multiprocessors"},
            {"_guess", "The blocks, for a kernel that synchronizes its grid"}};

  Json kernel = {
      {"Language", "CUDA"},      {"KernelName", name_},
      {"KernelFile", file},      {"ProblemSize", std::vector(axes_, usual_sides.at(axes_ - 1))},
      {"_guess", "ProblemSize"}, {"LocalSize", block},
      {"GlobalSize", grid}};
  if (kernel_.words.contains("extern") && kernel_.words.contains("__shared__"))
    kernel.update({{"_guess", "ProblemSize and SharedMemory"}, {"SharedMemory", 16384}});

  Json& arguments = kernel["Arguments"] = Json::array();
  std::size_t integers = 0;
  for (std::size_t i = 0; i < signature.size(); ++i) {
    const auto& [type, points_at_const, target_bytes] = signature[i];
    const bool is_named =
        signature.size() == kernel_.parameters.size() && !kernel_.parameters[i].name.empty();
    Json& argument = arguments.emplace_back(
        Json{{"Name", is_named ? kernel_.parameters[i].name : fmt::format("argument {}", i + 1)}});
    argument.update(type_keys(type, type.is_pointer ? target_bytes : type.bytes));
    if (type.is_pointer) {
      argument.update(
          {{"MemoryType", "Vector"},
           {"AccessType", points_at_const ? "ReadOnly" : "ReadWrite"},
           {"Size", fmt::format("{}", fmt::join(sides, " * "))},
           {"FillType", "Random"},
           {"_guess", points_at_const ? "Size and FillType" : "AccessType, Size and FillType"}});
      continue;
    }
    const bool is_integer = type.kind == 'i' || type.kind == 'u';
    const Json value = type.kind == 'V' ? Json(0)
                       : !is_integer    ? Json(1.5)
                       : type.bytes < 4 ? Json(1)
                                        : Json(sides[std::min(integers++, sides.size() - 1)]);
    argument.update({{"MemoryType", "Scalar"}, {"FillValue", value}, {"_guess", "FillValue"}});
  }
  for (const Json& symbol : symbols()) arguments.push_back(symbol);
  return {{"ConfigurationSpace", {{"TuningParameters", parameters}, {"Conditions", Json::array()}}},
          {"KernelSpecification", kernel}};
}

}  // namespace tilewright
