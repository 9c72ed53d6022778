#include "io/folders.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "io/environment.hpp"
#include "io/files.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

std::filesystem::path home_of_account() {
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 1 << 14> strings{};
  getpwuid_r(geteuid(), &account, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

std::filesystem::path xdg_folder(const char* variable, const char* under_home) {
  // The XDG specification says to ignore a relative path in these variables.
  const std::filesystem::path base = environment_variable(variable);
  if (base.is_absolute()) return base / "tilewright";
  std::filesystem::path home = environment_variable("HOME");
  if (!home.is_absolute()) home = home_of_account();
  if (!home.is_absolute()) {
    throw InputError(fmt::format("user {} has no home folder: set HOME or {} to an absolute path",
                                 geteuid(), variable));
  }
  return home / under_home / "tilewright";
}

void make_private(const std::filesystem::path& folder) {
  try {
    create_folder(folder, std::filesystem::perms::owner_all);
  } catch (const Error&) {
    return;  // The cache is optional, so failing to create it is no error.
  }
  // The name may be a link to another user's folder, or to one for everyone such as /tmp. That
  // must stay as it is, and the files in it are private by their own modes.
  struct stat facts {};
  if (stat(folder.c_str(), &facts) == 0 && facts.st_uid == geteuid() &&
      (facts.st_mode & S_ISVTX) == 0 && (facts.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    chmod(folder.c_str(), facts.st_mode & S_IRWXU);
  }
}

}  // namespace

std::filesystem::path store_folder() {
  const std::filesystem::path named = environment_variable("TILEWRIGHT_STORE");
  return named.empty() ? xdg_folder("XDG_DATA_HOME", ".local/share") : named;
}

std::filesystem::path cache_folder() {
  std::filesystem::path folder = xdg_folder("XDG_CACHE_HOME", ".cache");
  make_private(folder);
  return folder;
}

}  // namespace tilewright
