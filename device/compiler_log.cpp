#include "device/compiler_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "device/source_tokens.hpp"
#include "io/files.hpp"
#include "io/quantities.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_line = 2000;  // std::regex recurses for each character.

bool has_any(std::string_view text, std::initializer_list<std::string_view> pieces) {
  return std::ranges::any_of(
      pieces, [&](std::string_view piece) { return text.find(piece) != std::string_view::npos; });
}

/// nvcc's preprocessor is the host compiler's, which writes "file:3:10:" for "file(3):".
std::string tidied(std::string line, const fs::path& source_folder) {
  static const std::regex place(R"(:(\d+)(:\d+)?: )");
  const std::string prefix = source_folder / "";
  if (line.starts_with(prefix)) line.erase(0, prefix.size());
  return std::regex_replace(line.substr(0, longest_line), place,
                            "($1): ", std::regex_constants::format_first_only);
}

/// The line of source that an error points at, or nothing.
std::string line_at(const KernelSource& source, const std::string& error) {
  static const std::regex place(R"(\((\d{1,9})\): )");
  std::smatch match;
  if (!std::regex_search(error, match, place)) return "";
  const std::string file = match.prefix();
  std::error_code missing;
  const std::vector<std::string> lines =
      split(source.files.contains(file)          ? source.files.at(file)
            : fs::is_regular_file(file, missing) ? read_file(file)
                                                 : "",
            '\n');
  const std::size_t number = std::stoul(match[1]);
  return number >= 1 && number <= lines.size() ? lines[number - 1] : "";
}

/// The parameters that `line` uses as a name of its own: after a type, after `.` or `->`, or before
/// `=`. A macro's value cannot stand there.
std::vector<std::string> clashes_in(const std::string& line, const UserCode& user) {
  const std::vector<SourceToken> tokens = source_tokens(line);
  std::vector<std::string> names;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::string name(tokens[i].text);
    if (!user.parameters.contains(name) || std::ranges::count(names, name) > 0) continue;
    const std::string_view before = i > 0 ? tokens[i - 1].text : "";
    const std::string_view after = i + 1 < tokens.size() ? tokens[i + 1].text : "";
    const bool after_a_type = i > 0 && tokens[i - 1].is_name() && before != "return" &&
                              before != "case" && before != "unroll" && before != "if";
    // `float* N` and the product `a * N` differ only in whether the name before the star is a type.
    const bool after_a_pointer =
        i > 1 && (before == "*" || before == "&") &&
        has_any(tokens[i - 2].text, {"float", "double", "int", "char", "half", "void", "auto"});
    if (after_a_type || after_a_pointer || before == "." || before == "->" || before == "::" ||
        after == "=")
      names.push_back(name);
  }
  return names;
}

/// The number in "Used 32 registers" or in "0 bytes spill stores", given the words behind it.
int number_before(const std::string& log, std::string_view words) {
  const std::size_t end = log.find(words);
  return end == std::string::npos ? 0 : std::stoi(log.substr(log.rfind(' ', end - 1), end));
}

}  // namespace

std::string first_error(const std::string& log, const fs::path& source_folder) {
  for (const std::string& line : split(log, '\n')) {
    if (has_any(line, {"error: ", "error #", "; error ", "ptxas error", "ptxas fatal", "nvcc fatal",
                       "nvlink error", "nvlink fatal"}))
      return tidied(line, source_folder);
  }
  return "";
}

bool rules_out_configuration(std::string_view error) {
  if (has_any(error, {"NVRTC", "nvrtc", "Unresolved extern"})) return false;
  if (has_any(error, {"#error"})) return !error.starts_with('/') || !has_any(error, {"/include/"});
  return error.starts_with("ptxas") ||
         has_any(error, {"static assertion failed", "size of an array must be", "division by zero",
                         "array is too large", "zero-sized variable", "is a parameter"});
}

void throw_compile_error(const KernelSource& source, const std::string& error,
                         const std::string& log) {
  std::string message = fmt::format("{} does not compile: {}", source.name, error);
  if (source.user && !rules_out_configuration(error)) {
    const std::vector<std::string> names = clashes_in(line_at(source, error), *source.user);
    if (!names.empty()) {
      message += fmt::format(
          ". {} is a parameter, and its macro clashes with the name on that line: rename one",
          fmt::join(names, " or "));
    }
  }
  for (const std::string& name : source.user ? source.user->constants : std::set<std::string>()) {
    if (!has_any(error, {'"' + name + "\" is "})) continue;
    message += fmt::format(
        ". {} is a parameter, and clashes with a template's own parameter: rename one", name);
  }
  throw CompileError(message, log);
}

void require_no_redefinition(const KernelSource& source, const std::string& log,
                             const fs::path& source_folder) {
  if (!source.user) return;
  for (const std::string& line : split(log, '\n')) {
    if (!has_any(line, {"redefinition of macro", " redefined"})) continue;
    const std::string warning = tidied(line, source_folder);
    for (const auto& [name, varies] : source.user->parameters) {
      if (!varies || !has_any(warning, {'"' + name + '"', '\'' + name + '\''})) continue;
      throw_compile_error(
          source,
          fmt::format("{0}): error: {1} is a parameter, and its macro clashes with this #define: "
                      "put that under #ifndef {1}",
                      warning.substr(0, warning.find("): ")), name),
          log);
    }
  }
}

void read_statistics(std::string log, Cubin& cubin) {
  log.erase(0,
            log.find(fmt::format("function '{}'", cubin.symbol)));  // There may be other kernels.
  cubin.registers = number_before(log, " registers");
  cubin.spill_bytes = number_before(log, " bytes spill stores");
}

// Cooperative groups find the grid's barrier through the special register %envreg1.
bool syncs_grid(std::string_view ptx, const std::string& symbol) {
  for (std::size_t at = 0; (at = ptx.find("%envreg1;", at)) != std::string_view::npos; ++at) {
    const std::size_t entry = ptx.rfind(".entry ", at);
    const std::size_t function = ptx.rfind(".func ", at);
    if (entry == std::string_view::npos ||
        (function != std::string_view::npos && function > entry) ||
        ptx.substr(entry).starts_with(fmt::format(".entry {}(", symbol)))
      return true;
  }
  return false;
}

}  // namespace tilewright
