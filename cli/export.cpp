#include "tuner/export.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

struct ExportFlags {
  Text folder;
  Text format;
  Text output;
  Text device;
};

auto writer_for(const std::string& format) {
  if (format == "json") return to_json_text;
  if (format == "header") return to_header;
  if (format == "csv") return to_csv;
  throw InputError(fmt::format("there is no format '{}': use json, header or csv", format));
}

bool covers(const Store& newer, const Store& older) {
  return newer.device.name == older.device.name &&
         std::ranges::all_of(older.entries, [&](const Entry& entry) {
           return std::ranges::count(newer.entries, entry.problem, &Entry::problem) > 0;
         });
}

void export_store(const ExportFlags& flags) {
  const auto write = writer_for(flags.format.value_or("json"));
  const fs::path source =
      flags.folder ? fs::path(*flags.folder)
                   : default_folder(describe_device(parse_device(flags.device.value_or(""))));
  if (!fs::exists(fs::is_directory(source) ? source / "best.json" : source)) {
    throw InputError(
        fmt::format("there are no results in {}: run `tilewright tune` first", source.string()));
  }
  const Store store = load_store(source);
  const std::string text = write(store);
  if (!flags.output) {
    fmt::print("{}", text);
    return;
  }
  const fs::path output = *flags.output;
  std::error_code missing;
  const bool is_a_store =
      fs::equivalent(output, source, missing) || output.filename() == "best.json";
  if (is_a_store && write != to_json_text) {
    throw InputError(
        fmt::format("{} would no longer be JSON: give -o another name", *flags.output));
  }
  if (is_a_store && fs::is_regular_file(output, missing) && !covers(store, load_store(output))) {
    throw InputError(
        fmt::format("{} holds results that this export lacks: give -o another name, or remove it",
                    *flags.output));
  }
  replace_file(output, text);
}

}  // namespace

Command export_command() {
  const auto flags = std::make_shared<ExportFlags>();
  return {
      "export",
      "Write tuned configurations as JSON, a C++ header or CSV",
      {{"dir", &flags->folder, "A best.json or its folder. Default: the device's, in your store"},
       {"--format", &flags->format, "json (the default), header or csv"},
       {"-o,--output", &flags->output, "The file to write. Default: standard output"},
       {"--device", &flags->device, "Whose results: a GPU's number, or cpu"}},
      [flags] { export_store(*flags); }};
}

}  // namespace tilewright
