#include "cli/export/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/export/sources.hpp"
#include "io/files.hpp"
#include "kernels/operations.hpp"
#include "runtime/store/lookup.hpp"
#include "tilewright/error.hpp"
#include "tuner/replay/recording.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

struct ExportFlags {
  std::vector<std::string> paths;
  Text format;
  Text output;
  Text device;
};

/// Whether a call on that device would report the entry as stale, given its last-used toolchain.
bool is_stale_there(const Entry& entry, const StoredDevice& device) {
  if (!entry.toolchain.starts_with(
          DeviceInfo{.driver = device.driver, .toolkit = device.toolkit}.toolchain()))
    return true;
  try {
    return !entry.problem.is_users() && has_changed(entry, find_matrix_operation(entry.problem.op));
  } catch (const Error&) {
    return true;  // There is no such variant any more.
  }
}

std::string text_of(const ExportSources& sources, const std::string& format) {
  if (format == "header") return to_header(sources.winners(), is_stale_there);
  if (sources.results().size() > 1) {
    throw InputError(fmt::format("only a header holds several devices: give one folder, such as {}",
                                 sources.results()[0].string()));
  }
  if (format == "t4") return to_t4(recordings_of(sources.evaluations()));
  return (format == "json" ? to_json_text : to_csv)(sources.winners().at(0));
}

bool covers(const Store& newer, const Store& older) {
  return newer.device.name == older.device.name &&
         std::ranges::all_of(older.entries, [&](const Entry& entry) {
           return std::ranges::any_of(newer.entries, [&](const Entry& other) {
             return other.problem == entry.problem &&
                    (!entry.problem.is_users() || other.source_hash == entry.source_hash);
           });
         });
}

void require_nothing_lost(const ExportFlags& flags, const ExportSources& sources, bool as_json) {
  std::error_code missing;
  const fs::path output = fs::weakly_canonical(*flags.output, missing);  // It may be a link.
  const auto is_output = [&](const fs::path& path) {
    return fs::equivalent(output, path, missing);
  };
  const bool is_a_store =
      std::ranges::any_of(sources.results(), is_output) || output.filename() == "best.json";
  const bool is_an_input = std::ranges::any_of(sources.kernel_files(), is_output) ||
                           output.filename() == "journal.jsonl";
  if (is_a_store ? !as_json : is_an_input)
    throw InputError(fmt::format("{} would be lost: give -o another name", *flags.output));
  if (is_a_store && fs::is_regular_file(output, missing) &&
      !covers(sources.winners().at(0), load_store(output))) {
    throw InputError(
        fmt::format("{} holds results that this export lacks: give -o another name, or remove it",
                    *flags.output));
  }
}

void export_store(const ExportFlags& flags) {
  const std::string format = flags.format.value_or("json");
  if (format != "json" && format != "header" && format != "csv" && format != "t4")
    throw InputError(fmt::format("there is no format '{}': use json, header, csv or t4", format));
  const ExportSources sources(flags.paths, flags.device);
  const std::string text = text_of(sources, format);
  if (!flags.output) {
    fmt::print("{}", text);
    return;
  }
  require_nothing_lost(flags, sources, format == "json");
  replace_file(*flags.output, text);
}

}  // namespace

Command export_command() {
  const auto flags = std::make_shared<ExportFlags>();
  return {"export",
          "Write the winners as JSON, a C++ header or CSV, or every evaluation as T4",
          {{"paths", &flags->paths,
            "A best.json or its folder, or for a header one for each GPU. Default: the device's, "
            "in your store. With T1 files, only their kernels are exported"},
           {"--format", &flags->format, "json (the default), header, csv or t4"},
           {"-o,--output", &flags->output, "The file to write. Default: standard output"},
           {"--device", &flags->device, "Whose results: a GPU's number, or cpu"}},
          [flags] { export_store(*flags); }};
}

}  // namespace tilewright
