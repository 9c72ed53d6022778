#include "tuner/export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "tilewright/error.hpp"
#include "tuner/embedded.hpp"

namespace tilewright {
namespace {

/// Octal escapes end after three digits, and leave no quote, trigraph or line break to act as code.
std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

std::string initialiser(const Entry& entry) {
  const Problem& problem = entry.problem;
  if (problem.shape.size() > 3) {
    throw InputError(to_string(problem) + " has more than the three sides that a header holds");
  }
  std::vector<std::string> parameters;
  for (const auto& [name, value] : entry.config.values) {
    const auto* const whole = std::get_if<std::int64_t>(&value);
    const auto* const real = std::get_if<double>(&value);
    parameters.push_back(fmt::format("{{{}, {}, {}, {}}}", string_literal(name),
                                     whole != nullptr ? *whole : 0,
                                     format_value(real != nullptr    ? *real
                                                  : whole != nullptr ? static_cast<double>(*whole)
                                                                     : 0.0),
                                     string_literal(format_value(value))));
  }
  const Dimensions launch = entry.dimensions.value_or(Dimensions{});
  return fmt::format(
      "    {{{}, {}, {{{}}}, \"{}\", {}, {},\n     {{{{{}}}}}, {:e}, {}, true, {{{}}}, {{{}}}, "
      "{}}},\n",
      string_literal(problem.op), string_literal(problem.dtype), fmt::join(problem.shape, ", "),
      to_string(problem.data), problem.memory_limit.value_or(0),
      string_literal(entry.config.variant), fmt::join(parameters, ", "), entry.timing.median_ms,
      entry.peak_bytes, fmt::join(launch.grid, ", "), fmt::join(launch.block, ", "),
      launch.shared_bytes);
}

bool is_plain(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(text, [&](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           punctuation.find(static_cast<char>(letter)) != std::string_view::npos;
  });
}

/// A user's kernel takes its parameters as macros. A macro is code, so only plain text becomes one.
std::string macros(const Entry& entry) {
  std::string name = fmt::format("{}_{}", entry.problem.op, format_shape(entry.problem.shape));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  std::string text = fmt::format("\n#ifdef TILEWRIGHT_USE_{}\n", name);
  std::map<std::string, std::string> all = entry.macros;
  for (const auto& [parameter, value] : entry.config.values) all[parameter] = format_value(value);
  for (const auto& [parameter, spelled] : all) {
    text += is_plain(parameter, "_") && is_plain(spelled, "_ .,:+-*<>()")
                ? fmt::format("#define {} {}\n", parameter, spelled)
                : "#error \"A parameter is not plain enough for a macro: define them yourself.\"\n";
  }
  return text + "#endif\n";
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string to_header(const Store& store) {
  std::string entries;
  std::string definitions;
  std::size_t most_parameters = 1;
  for (const Entry& entry : store.entries) {
    entries += initialiser(entry);
    if (entry.dimensions) definitions += macros(entry);
    most_parameters = std::max(most_parameters, entry.config.values.size());
  }
  const std::map<std::string, std::string> fields = {
      {"DEVICE", string_literal(store.device.name)},
      {"PARAMETER_COUNT", std::to_string(most_parameters)},
      {"ENTRY_COUNT", std::to_string(store.entries.size())},
      {"ENTRIES", entries},
      {"MACROS", definitions}};

  // One pass over the pattern, so that a name that looks like a field stays as it is.
  std::string header;
  std::string_view rest = tuner_files().at("tuner/export_header.in");
  for (bool in_field = false;; in_field = !in_field) {
    const std::string piece(rest.substr(0, rest.find('@')));
    header += in_field ? fields.at(piece) : piece;
    if (piece.size() == rest.size()) return header;
    rest.remove_prefix(piece.size() + 1);
  }
}

std::string to_csv(const Store& store) {
  std::string csv =
      "device,op,dtype,shape,data,memory_limit,variant,config,time_ms,low_ms,high_ms,peak_bytes,"
      "ceiling,ceiling_ms\r\n";
  for (const Entry& entry : store.entries) {
    const Problem& problem = entry.problem;
    csv += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{}\r\n", csv_cell(store.device.name),
                       csv_cell(problem.op), csv_cell(problem.dtype), format_shape(problem.shape),
                       to_string(problem.data),
                       problem.memory_limit ? std::to_string(*problem.memory_limit) : "",
                       csv_cell(entry.config.variant), csv_cell(format_values(entry.config)),
                       entry.timing.median_ms, entry.timing.low_ms, entry.timing.high_ms,
                       entry.peak_bytes, csv_cell(entry.ceiling.name), entry.ceiling.time_ms);
  }
  return csv;
}

}  // namespace tilewright
