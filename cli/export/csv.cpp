#include <fmt/format.h>

#include "cli/export/export.hpp"

namespace tilewright {
namespace {

/// Quotes a cell. A leading apostrophe stops a spreadsheet from evaluating it as a formula.
std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string to_csv(const Store& store) {
  std::string csv =
      "device,op,dtype,shape,data,memory_limit,variant,config,time_ms,low_ms,high_ms,peak_bytes,"
      "ceiling,ceiling_ms,objective,energy_j\r\n";
  for (const Entry& entry : store.entries) {
    const Problem& problem = entry.problem;
    const auto energy = entry.metrics.find(metric::energy);
    csv += fmt::format(
        "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\r\n", csv_cell(store.device.name),
        csv_cell(problem.op), csv_cell(problem.dtype), csv_cell(format_shape_and_axes(problem)),
        to_string(problem.data), problem.memory_limit ? std::to_string(*problem.memory_limit) : "",
        csv_cell(entry.config.variant), csv_cell(format_values(entry.config)),
        entry.timing.median_ms, entry.timing.low_ms, entry.timing.high_ms, entry.peak_bytes,
        csv_cell(entry.ceiling.name), entry.ceiling.time_ms, to_string(problem.objective),
        energy == entry.metrics.end() ? "" : fmt::to_string(energy->second));
  }
  return csv;
}

}  // namespace tilewright
