#include "io/temporary_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "io/files.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t seconds_in_a_day = 86400;

void remove_abandoned(const fs::path& parent, const std::string& prefix) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(parent, ignored)) {
    struct stat facts {};
    if (entry.path().filename().string().starts_with(prefix) &&
        lstat(entry.path().c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) &&
        facts.st_uid == geteuid() && std::time(nullptr) - facts.st_mtime > seconds_in_a_day)
      fs::remove_all(entry.path(), ignored);
  }
}

}  // namespace

TemporaryFolder::TemporaryFolder(const std::string& prefix) {
  std::error_code error;
  const fs::path configured = fs::temp_directory_path(error);
  if (error)
    throw Error("cannot use the folder for temporary files (" + error.message() +
                "): check TMPDIR");
  const fs::path parent = fs::absolute(configured);
  remove_abandoned(parent, prefix);
  std::string name = parent / (prefix + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) throw_system_error("make a folder in " + parent.string());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tilewright
