#include "io/folders.hpp"

#include <cstdlib>

namespace tilewright {
namespace {

std::filesystem::path from_environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

std::filesystem::path xdg_folder(const char* variable, const char* under_home) {
  // The XDG specification has a relative path in these variables ignored.
  std::filesystem::path base = from_environment(variable);
  if (!base.is_absolute()) base = std::filesystem::absolute(from_environment("HOME") / under_home);
  return base / "tilewright";
}

}  // namespace

std::filesystem::path store_folder() {
  const std::filesystem::path named = from_environment("TILEWRIGHT_STORE");
  return named.empty() ? xdg_folder("XDG_DATA_HOME", ".local/share") : named;
}

std::filesystem::path cache_folder() { return xdg_folder("XDG_CACHE_HOME", ".cache"); }

}  // namespace tilewright
