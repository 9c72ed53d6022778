#include "cli/export/user_kernel.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "runtime/store/other_sizes.hpp"
#include "tilewright/error.hpp"
#include "user/expression/to_cxx.hpp"
#include "user/t1/parameter_definitions.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_sides = 3;

bool is_plain(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           punctuation.find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

std::string name_at(const Entry& entry, int detail) {
  if (detail == 0 || !entry.kernel) return entry.problem.op;
  return (detail == 1 ? "" : entry.kernel->file + ":") + entry.kernel->name;
}

bool same_kernel(const Entry& one, const Entry& other) {
  if (one.source_hash != other.source_hash) return false;
  if (!one.kernel || !other.kernel) return true;
  // One source may be tuned for several values of a constant, each from a T1 file of its own.
  return one.kernel->arguments == other.kernel->arguments &&
         (one.problem != other.problem || one.kernel->scalars == other.kernel->scalars) &&
         (one.kernel->lineage == other.kernel->lineage ||
          one.kernel->default_config == other.kernel->default_config);
}

std::string unless(const std::string& condition) {
  return fmt::format("  if (!({})) return {{}};\n", condition);
}

std::string is_shape(Shape shape) {
  shape.resize(most_sides);
  return fmt::format("shape[0] == {} && shape[1] == {} && shape[2] == {}", shape[0], shape[1],
                     shape[2]);
}

std::string has_its_sides(const Shape& own, bool as_multiples) {
  std::vector<std::string> tests;
  for (std::size_t i = 0; i < most_sides; ++i) {
    tests.push_back(fmt::format("shape[{}] {} 0", i, i < own.size() ? ">" : "=="));
    if (as_multiples && i < own.size())
      tests.push_back(fmt::format("shape[{}] % {} == 0", i, std::max<std::int64_t>(own[i], 1)));
  }
  return fmt::format("{}", fmt::join(tests, " && "));
}

/// C++ statements that compute the launch geometry. Empty if there is no formula that translates.
std::string by_formula(const Entry& entry, Config config) try {
  if (!entry.kernel || !entry.kernel->formula) return "";
  if (const std::int64_t count = entry.kernel->multiprocessors)
    config.values.try_emplace("Multiprocessors", count);
  const LaunchFormula& formula = *entry.kernel->formula;
  const auto cxx = [&](const std::string& text) {
    return python::to_cxx(text, config, formula.lists, entry.problem.shape.size());
  };
  const auto sides = [&](const std::array<std::string, 3>& texts) {
    return fmt::format("{{{}, {}, {}}}", cxx(texts[0]), cxx(texts[1]), cxx(texts[2]));
  };
  std::string code;
  for (const std::string& condition : formula.conditions) code += unless(cxx(condition) + " != 0");
  return code + fmt::format("  return {{{},\n          {}, {}}};\n", sides(formula.grid),
                            sides(formula.block), cxx(formula.shared_bytes));
} catch (const std::exception&) {
  return "";
}

// Unlike NVRTC, nvcc does not expand macros in `#pragma unroll`, so an integer parameter is also
// declared as a constant of the same name. A using-directive brings that constant into scope,
// because it then clashes with a global name only where it is used.
std::string definition_of(const std::string& name, const std::string& value,
                          const std::string& scope, bool is_constant) {
  if (!is_plain(name, "_") || !is_plain(value, "_ .,:+-*/%<>()|&~^") ||
      value.find("//") != std::string::npos || value.find("/*") != std::string::npos)
    return "#error \"A parameter is not plain enough for a macro: define them yourself.\"\n";
  if (name.find("loop_unroll_factor") != std::string::npos)
    return fmt::format("constexpr int {} = {};\n", name, value);
  if (is_constant)
    return fmt::format("namespace {} {{\n{}}}\n", scope, constant_declaration(name, value, value));
  std::string macro = fmt::format("#define {} {}\n", name, value);
  if (!std::holds_alternative<std::int64_t>(parse_value(value))) return macro;
  return fmt::format(
      "#ifdef {0}\nstatic_assert({0} == {1}, \"the kernel was tuned with another value\");\n#else\n"
      "namespace {2} {{ constexpr auto {0} = {1}; }}\n{3}#endif\n",
      name, value, scope, macro);
}

}  // namespace

std::string identifier_for(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

std::string distinct_name(const Entry& entry, const std::vector<const Entry*>& all) {
  // An entry with no KernelRecord has no template arguments or file to qualify its name with.
  for (int detail = 0; detail < (entry.kernel ? 3 : 1); ++detail) {
    const auto is_namesake = [&](const Entry* other) {
      return other->problem.is_users() && !same_kernel(entry, *other) &&
             name_at(*other, detail) == name_at(entry, detail);
    };
    if (std::ranges::none_of(all, is_namesake)) return name_at(entry, detail);
  }
  throw InputError(fmt::format(
      "the results hold several kernels called {}: name the T1 file of the one to export",
      name_at(entry, 2)));
}

std::string winners_launch(const Entry& entry) {
  const Dimensions own = entry.dimensions.value_or(Dimensions());
  std::string code =
      fmt::format("  if ({}) return {{{{{}}}, {{{}}}, {}}};\n", is_shape(entry.problem.shape),
                  fmt::join(own.grid, ", "), fmt::join(own.block, ", "), own.shared_bytes);
  const Coverage coverage = coverage_of(entry);
  const std::string formula = by_formula(entry, entry.config);
  if (coverage == Coverage::own_size || formula.empty()) return code + "  return {};\n";
  code += unless(has_its_sides(entry.problem.shape, coverage == Coverage::multiples));
  return code + formula;
}

std::string defaults_launch(const Entry& entry) {
  const std::string formula = entry.kernel ? by_formula(entry, entry.kernel->default_config) : "";
  return formula.empty() ? "" : unless(has_its_sides(entry.problem.shape, false)) + formula;
}

std::string cluster_of(const Entry& entry) {
  if (!entry.kernel || entry.kernel->cluster.size() != most_sides) return "";
  std::vector<std::string> sides;
  for (const std::string& side : entry.kernel->cluster)
    sides.push_back(fmt::format("unsigned({})", python::to_cxx(side, entry.config, {}, 0)));
  return fmt::format("{}", fmt::join(sides, ", "));
}

// Macro values are pasted into the user's program, so `definition_of` accepts only plain text.
std::string definitions_of(const Entry& entry, const std::string& scope) {
  std::map<std::string, std::string> all = entry.macros;
  for (const auto& [name, value] : entry.config.values) all[name] = format_value(value);
  std::string text = fmt::format("namespace {0} {{}}\nusing namespace {0};\n", scope);
  for (const auto& [name, value] : all)
    text += definition_of(name, value, scope,
                          entry.kernel && std::ranges::count(entry.kernel->constants, name) > 0);
  return text;
}

}  // namespace tilewright
