#include "cli/export/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/export/sources.hpp"
#include "cli/flags.hpp"
#include "cli/program_flags.hpp"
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
  Text objective;
  ProgramFlags program;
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

std::string text_of(const ExportSources& sources, const std::string& format, Objective objective) {
  if (format == "header") return to_header(sources.winners(), is_stale_there, objective);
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

void require_nothing_lost(const ExportFlags& flags, const ExportSources& sources, bool as_json,
                          const std::vector<fs::path>& inputs) {
  std::error_code missing;
  const fs::path output = fs::weakly_canonical(*flags.output, missing);  // It may be a link.
  const auto is_output = [&](const fs::path& path) {
    return fs::equivalent(output, path, missing);
  };
  const bool is_a_store =
      std::ranges::any_of(sources.results(), is_output) || output.filename() == "best.json";
  const bool is_an_input =
      std::ranges::any_of(inputs, is_output) || output.filename() == "journal.jsonl";
  if (is_a_store ? !as_json : is_an_input)
    throw InputError(fmt::format("{} would be lost: give -o another name", *flags.output));
  if (is_a_store && fs::is_regular_file(output, missing) &&
      !covers(sources.winners().at(0), load_store(output))) {
    throw InputError(
        fmt::format("{} holds results that this export lacks: give -o another name, or remove it",
                    *flags.output));
  }
}

bool holds_results(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_directory(path, missing)) return path.extension() == ".json";
  const auto has_winners = [&](const fs::path& folder) {
    return fs::exists(folder / "best.json", missing);
  };
  // A store holds nothing but a folder for each device.
  const fs::directory_iterator items(path, missing);
  return has_winners(path) ||
         (!fs::is_empty(path, missing) && std::all_of(begin(items), end(items), has_winners));
}

/// A path that is a best.json or its folder names the results, and the others name the program.
void export_patch(const ExportFlags& flags) {
  std::vector<std::string> results;
  std::vector<std::string> named;
  for (const std::string& path : flags.paths)
    (holds_results(path) ? results : named).push_back(path);
  std::optional<program::Spec> asked;
  if (!named.empty()) {
    ProgramFlags described = flags.program;
    described.more_sources.assign(named.begin() + 1, named.end());
    asked = described.spec(named[0]);
  } else if (flags.program.given()) {
    throw InputError("these flags describe a program: name its source or its folder too");
  }
  const ExportSources sources(results, flags.device);
  if (sources.results().size() > 1)
    throw InputError("a patch is for one device: give one folder, such as " +
                     sources.results()[0].string());
  const Patch patch = to_patch({sources.results()[0], sources.winners().at(0)}, asked);
  if (!patch.note.empty()) fmt::print(stderr, "{}\n", patch.note);
  if (!flags.output) return fmt::print("{}", patch.text);
  require_nothing_lost(flags, sources, false, patch.sources);
  replace_file(*flags.output, patch.text);
}

void export_store(const ExportFlags& flags) {
  const std::string format = flags.format.value_or("json");
  if (flags.objective && format != "header")
    throw InputError("--objective is for --format header alone: leave it out");
  if (format == "patch") return export_patch(flags);
  if (flags.program.given())
    throw InputError("the flags that describe a program are for --format patch: leave them out");
  if (format != "json" && format != "header" && format != "csv" && format != "t4")
    throw InputError(fmt::format(
        "there is no format '{}': use json, header, csv or t4, or patch for a program", format));
  const ExportSources sources(flags.paths, flags.device);
  const std::string text = text_of(sources, format, objective_of(flags.objective));
  if (!flags.output) {
    fmt::print("{}", text);
    return;
  }
  require_nothing_lost(flags, sources, format == "json", sources.kernel_files());
  replace_file(*flags.output, text);
}

}  // namespace

Command export_command() {
  const auto flags = std::make_shared<ExportFlags>();
  Command command = {
      "export",
      "Write the winners as JSON, a C++ header, a program's patch or CSV, or every evaluation as "
      "T4",
      {{"paths", &flags->paths,
        "A best.json or its folder, or for a header one for each GPU. Default: the device's, "
        "in your store. With T1 files, only their kernels are exported. For a patch, also the "
        "program"},
       {"--format", &flags->format, "json (the default), header, patch, csv or t4"},
       {"--objective", &flags->objective,
        "For a header: the winners for time (the default) or energy"},
       {"-o,--output", &flags->output, "The file to write. Default: standard output"},
       {"--device", &flags->device, "Whose results: a GPU's number, or cpu"}},
      [flags] { export_store(*flags); }};
  command.add(flags->program.identifying_options());
  return command;
}

}  // namespace tilewright
