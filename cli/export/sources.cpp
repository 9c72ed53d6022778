#include "cli/export/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "io/files.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

/// The file's kernel at the problem's size. Empty for another kernel, or a size that it rejects.
std::optional<UserKernel> kernel_for(const T1File& file, const Problem& problem) {
  if (!problem.is_users() || problem.op != file.kernel_name()) return std::nullopt;
  try {
    return UserKernel(file, problem.shape);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

ExportSources::ExportSources(const std::vector<std::string>& paths, const Text& device) {
  for (const std::string& path : paths) {
    std::error_code missing;
    if (fs::is_regular_file(path, missing) &&
        read_file(path).find("\"ConfigurationSpace\"") != std::string::npos) {
      UserKernel(kernels_.emplace_back(fs::path(path))).kernel_file();  // Throws if it is invalid.
    } else {
      add_results(path);
    }
  }
  if (results_.empty())
    results_ = {default_folder(describe_device(parse_device(device.value_or(""))))};
}

// A folder with no results of its own may have a folder for each device, as a store has.
void ExportSources::add_results(const fs::path& path) {
  std::error_code missing;
  std::set<fs::path> devices;
  if (!fs::exists(path / "best.json", missing) && !fs::exists(path / "journal.jsonl", missing)) {
    for (const fs::directory_entry& folder : fs::directory_iterator(path, missing)) {
      if (fs::exists(folder.path() / "best.json", missing)) devices.insert(folder);
    }
  }
  if (devices.empty()) devices = {path};
  results_.insert(results_.end(), devices.begin(), devices.end());
}

std::vector<fs::path> ExportSources::kernel_files() const {
  std::vector<fs::path> paths;
  for (const T1File& file : kernels_) {
    paths.push_back(file.path());
    paths.push_back(file.resolve(file.kernel()["KernelFile"].text()));
    const UserKernel kernel(file);
    for (const auto& [header, hash] : kernel.kernel_file().headers()) paths.emplace_back(header);
  }
  return paths;
}

bool ExportSources::claim(Entry& entry) const {
  for (const T1File& file : kernels_) {
    const std::optional<UserKernel> kernel = kernel_for(file, entry.problem);
    if (!kernel || !kernel->owns(entry)) continue;
    KernelRecord record = kernel->description();
    if (entry.kernel) record.inputs_hash = entry.kernel->inputs_hash;
    if (entry.kernel) record.multiprocessors = entry.kernel->multiprocessors;
    record.cooperative = record.cooperative || (entry.kernel && entry.kernel->cooperative);
    entry.kernel = record;
    entry.superseded = false;
    return true;
  }
  return kernels_.empty();
}

std::vector<Store> ExportSources::winners() const {
  std::vector<Store> stores;
  bool found_any = kernels_.empty();
  for (const fs::path& path : results_) {
    if (!fs::exists(fs::is_directory(path) ? path / "best.json" : path)) refuse(path);
    Store all = load_store(path);
    if (std::ranges::any_of(stores,
                            [&](const Store& one) { return one.device.name == all.device.name; })) {
      throw InputError(fmt::format("{} is a second folder of results for {}: give one for each GPU",
                                   path.string(), all.device.name));
    }
    Store& kept = stores.emplace_back(Store{all.device});
    for (Entry& entry : all.entries) {
      if (claim(entry)) kept.entries.push_back(entry);
    }
    found_any = found_any || !kept.entries.empty();
  }
  if (!found_any) refuse(results_[0]);
  return stores;
}

std::vector<JournalLine> ExportSources::evaluations() const {
  fs::path path = results_[0];
  if (path.filename() == "best.json") path.remove_filename();
  if (path.empty() || fs::is_directory(path)) path /= "journal.jsonl";
  if (!fs::exists(path)) refuse(results_[0]);
  std::set<std::string> sources;
  for (const T1File& file : kernels_) sources.insert(UserKernel(file).kernel_file().hash());
  std::vector<JournalLine> lines = parse_journal(read_file(path));
  std::erase_if(lines, [&](const JournalLine& line) {
    return !line.of_search() || (!sources.empty() && !sources.contains(line.source_hash));
  });
  if (lines.empty() && !kernels_.empty()) refuse(results_[0]);
  return lines;
}

void ExportSources::refuse(const fs::path& results) const {
  throw InputError(fmt::format(
      "there are no results{} in {}: run `tilewright tune` first",
      kernels_.empty() ? "" : fmt::format(" for {}, as it is now,", kernels_[0].kernel_name()),
      results.string()));
}

}  // namespace tilewright
