#include "user/program/build_cache.hpp"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <map>

#include "io/files.hpp"
#include "io/folders.hpp"
#include "io/quantities.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;
using Clock = fs::file_time_type::clock;

constexpr std::uintmax_t cache_bytes = 4 * gib;
constexpr std::chrono::minutes maybe_in_use(10);
constexpr std::chrono::hours surely_abandoned(24);
constexpr const char* size_file = "bytes";  // Only a finished build has it.

fs::path programs_folder() { return fs::absolute(cache_folder()) / "programs"; }

std::uintmax_t bytes_in(const fs::path& folder) {
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && entry.is_regular_file()) bytes += entry.file_size();
  }
  return bytes;
}

}  // namespace

ScratchFolder::ScratchFolder(const std::string& name) {
  create_folder(programs_folder(), fs::perms::owner_all);
  std::string pattern = programs_folder() / (name + "-XXXXXX");
  if (mkdtemp(pattern.data()) == nullptr) throw_system_error("create " + pattern);
  path_ = pattern;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  if (!kept_) fs::remove_all(path_, ignored);
}

// A link with the key's name leads to the finished build.
fs::path cached_build(const std::string& key, const std::function<void(const fs::path&)>& make) {
  const fs::path link = programs_folder() / key;
  std::error_code missing;
  if (fs::exists(link / size_file, missing)) {
    fs::last_write_time(link, Clock::now(), missing);
    return programs_folder() / fs::read_symlink(link);
  }
  prune_builds(cache_bytes);
  ScratchFolder folder(key);
  make(folder.path());
  write_private_file(folder.path() / size_file, std::to_string(bytes_in(folder.path())));
  fs::create_symlink(folder.path().filename(), folder.path() / "link");
  fs::rename(folder.path() / "link", link);
  folder.keep();
  return folder.path();
}

void prune_builds(std::uintmax_t most_bytes) {
  std::error_code gone;  // Another process may be pruning too.
  std::multimap<fs::file_time_type, fs::path, std::greater<>> newest_first;
  for (const fs::directory_entry& entry : fs::directory_iterator(programs_folder(), gone)) {
    if (!entry.is_symlink(gone)) {
      const fs::file_time_type used = entry.last_write_time(gone);
      if (!gone) newest_first.emplace(used, entry.path());
    } else if (!fs::exists(entry.path(), gone)) {
      fs::remove(entry.path(), gone);
    }
  }
  std::uintmax_t total = 0;
  for (const auto& [used, folder] : newest_first) {
    std::uintmax_t bytes = 0;
    const bool finished = static_cast<bool>(std::ifstream(folder / size_file) >> bytes);
    total += bytes;
    const auto age = Clock::now() - used;
    if (finished ? total <= most_bytes || age < maybe_in_use : age < surely_abandoned) continue;
    fs::remove(folder / size_file, gone);  // From here on, nobody takes it for a build.
    fs::remove_all(folder, gone);
  }
}

}  // namespace tilewright::program
