#include "device/kernel_cache.hpp"

#include <fmt/format.h>

#include <sstream>

#include "io/environment.hpp"
#include "io/files.hpp"
#include "io/folders.hpp"
#include "io/hash.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view grid_sync_mark = "syncs-grid ";

// A cache file is one line of "registers spill_bytes checksum symbol probe", and then the code.
std::string to_cache_file(const Cubin& cubin) {
  return fmt::format("{}{} {} {} {} {}\n{}", cubin.syncs_grid ? grid_sync_mark : "",
                     cubin.registers, cubin.spill_bytes,
                     Hash().add(cubin.code).add(cubin.symbol).add(cubin.probe).hex(), cubin.symbol,
                     cubin.probe, cubin.code);
}

/// Asking nvcc for its version would start a process, so it is known by its file.
void add_nvcc(Hash& key, const fs::path& nvcc) {
  key.add(fmt::format("{} {} {}", fs::canonical(nvcc).string(), fs::file_size(nvcc),
                      fs::last_write_time(nvcc).time_since_epoch().count()));
  for (const char* name : {"NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH"})
    key.add(environment_variable(name));
}

}  // namespace

KernelCache::KernelCache(const KernelSource& source, const std::vector<std::string>& options,
                         const fs::path& nvcc)
    : source_(source) {
  try {
    root_ = cache_folder();
  } catch (const InputError&) {
    return;
  }
  source_folder_ = root_ / "sources" / source_hash(source.files);
  Hash key;
  key.add(compiler_version()).add(source_folder_.string()).add(source.file).add(source.name);
  key.add(source.probe);
  for (const std::string& option : options) key.add(option);
  if (source.user) {
    key.add("user");
    for (const std::string& option : source.user->nvcc_options) key.add(option);
    for (const auto& [name, varies] : source.user->parameters) key.add(varies ? name : "");
  }
  if (!nvcc.empty()) add_nvcc(key, nvcc);
  key_ = key.hex();
}

void KernelCache::keep_sources() const {
  for (const auto& [name, text] : source_.files) {
    if (std::error_code missing; !fs::exists(source_folder_ / name, missing))
      write(source_folder_ / name, text);
  }
}

std::optional<Cubin> KernelCache::find() const {
  const std::string contents = read("kernels");
  Cubin cubin = {.code = contents.substr(contents.find('\n') + 1),
                 .syncs_grid = contents.starts_with(grid_sync_mark)};
  std::istringstream line(contents.substr(0, contents.find('\n')));
  if (cubin.syncs_grid) line.ignore(grid_sync_mark.size());
  std::string checksum;
  line >> cubin.registers >> cubin.spill_bytes >> checksum >> cubin.symbol >> cubin.probe;
  return to_cache_file(cubin) == contents ? std::optional(cubin) : std::nullopt;
}

void KernelCache::keep(const Cubin& cubin) const {
  write(root_ / "kernels" / key_, to_cache_file(cubin));
}

std::optional<int> KernelCache::find_choice() const {
  const std::string text = read("choices");
  return text.size() == 1 ? std::optional(text[0] - '0') : std::nullopt;
}

void KernelCache::keep_choice(int choice) const {
  write(root_ / "choices" / key_, std::to_string(choice));
}

std::string KernelCache::read(const char* section) const {
  try {
    return root_.empty() ? "" : read_file(root_ / section / key_);
  } catch (const InputError&) {
    return "";  // It is missing or unreadable, as one that a run under sudo has left would be.
  }
}

void KernelCache::write(const fs::path& path, const std::string& contents) const {
  try {
    if (!root_.empty()) write_private_file(path, contents);
  } catch (const std::runtime_error&) {
    // The cache only saves time.
  }
}

}  // namespace tilewright
