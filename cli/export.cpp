#include "tuner/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "io/files.hpp"
#include "kernels/user/operation.hpp"
#include "tilewright/error.hpp"
#include "tuner/recording.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

struct ExportFlags {
  Text first;
  Text second;
  Text format;
  Text output;
  Text device;
};

auto writer_for(const std::string& format) {
  if (format == "json") return to_json_text;
  if (format == "header") return to_header;
  if (format == "csv") return to_csv;
  throw InputError(fmt::format("there is no format '{}': use json, header, csv or t4", format));
}

bool covers(const Store& newer, const Store& older) {
  return newer.device.name == older.device.name &&
         std::ranges::all_of(older.entries, [&](const Entry& entry) {
           return std::ranges::count(newer.entries, entry.problem, &Entry::problem) > 0;
         });
}

/// The two files may come in either order.
struct Sources {
  fs::path results;
  std::optional<Problem> only;  ///< A T1 file's.

  explicit Sources(const ExportFlags& flags) {
    for (const Text& path : {flags.first, flags.second}) {
      std::error_code missing;
      if (path && fs::is_regular_file(*path, missing) &&
          read_file(*path).find("\"ConfigurationSpace\"") != std::string::npos) {
        only = UserKernel(T1File(*path)).problem();
      } else if (path) {
        if (!results.empty())
          throw InputError("export takes one folder of results, and one T1 file at most");
        results = *path;
      }
    }
    if (results.empty())
      results = default_folder(describe_device(parse_device(flags.device.value_or(""))));
  }

  /// A T1 file stands for its kernel at every size.
  bool wants(const Problem& problem) const {
    return !only || (problem.op == only->op && problem.dtype == only->dtype);
  }

  [[noreturn]] void refuse() const {
    throw InputError(fmt::format("there are no results{} in {}: run `tilewright tune` first",
                                 only ? " for " + only->op : "", results.string()));
  }
};

Store winners_of(const Sources& sources) {
  const fs::path& path = sources.results;
  if (!fs::exists(fs::is_directory(path) ? path / "best.json" : path)) sources.refuse();
  Store store = load_store(path);
  std::erase_if(store.entries, [&](const Entry& entry) { return !sources.wants(entry.problem); });
  if (sources.only && store.entries.empty()) sources.refuse();
  return store;
}

std::string t4_of(const Sources& sources) {
  fs::path path = sources.results;
  if (path.filename() == "best.json") path.remove_filename();
  if (path.empty() || fs::is_directory(path)) path /= "journal.jsonl";
  if (!fs::exists(path)) sources.refuse();
  Recordings recordings = read_recordings(path);
  std::erase_if(recordings, [&](const auto& one) {
    return sources.only &&
           !one.first.starts_with(sources.only->op + "/" + sources.only->dtype + "/");
  });
  if (recordings.empty()) sources.refuse();
  return to_t4(recordings);
}

void export_store(const ExportFlags& flags) {
  const bool as_t4 = flags.format == "t4";
  const auto write = as_t4 ? nullptr : writer_for(flags.format.value_or("json"));
  const Sources sources(flags);
  const Store store = as_t4 ? Store() : winners_of(sources);
  const std::string text = as_t4 ? t4_of(sources) : write(store);
  if (!flags.output) {
    fmt::print("{}", text);
    return;
  }
  const fs::path output = *flags.output;
  std::error_code missing;
  const bool is_a_store =
      fs::equivalent(output, sources.results, missing) || output.filename() == "best.json";
  const bool is_an_input = fs::equivalent(output, flags.first.value_or(""), missing) ||
                           fs::equivalent(output, flags.second.value_or(""), missing);
  if (is_a_store ? write != to_json_text : is_an_input || output.filename() == "journal.jsonl") {
    throw InputError(fmt::format("{} would be lost: give -o another name", *flags.output));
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
      "Write the winners as JSON, a C++ header or CSV, or every evaluation as T4",
      {{"dir", &flags->first, "A best.json or its folder. Default: the device's, in your store"},
       {"t1", &flags->second, "A T1 file, to export its kernel alone"},
       {"--format", &flags->format, "json (the default), header, csv or t4"},
       {"-o,--output", &flags->output, "The file to write. Default: standard output"},
       {"--device", &flags->device, "Whose results: a GPU's number, or cpu"}},
      [flags] { export_store(*flags); }};
}

}  // namespace tilewright
