// The private folders in which programs are built and run. They are in Tilewright's cache folder.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace tilewright::program {

/// A new, empty folder, which is removed with all that it holds unless it is kept.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& name);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  void keep() { kept_ = true; }

 private:
  std::filesystem::path path_;
  bool kept_ = false;
};

/// The folder of the build with this key. If there is none, `make` fills a new one, which never
/// moves, because a program may hold its own absolute path. No process waits for another here: one
/// that held a lock could be stopped by the tuner.
std::filesystem::path cached_build(const std::string& key,
                                   const std::function<void(const std::filesystem::path&)>& make);

/// Removes the builds that were used longest ago, until the rest takes at most this much, and what
/// killed processes have left. Builds of the last few minutes stay, since they may be in use.
void prune_builds(std::uintmax_t most_bytes);

}  // namespace tilewright::program
