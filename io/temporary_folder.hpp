#pragma once

#include <filesystem>
#include <string>

namespace tilewright {

/// A new private folder among the system's temporary files, which is removed with its contents.
class TemporaryFolder {
 public:
  /// A killed process cannot remove its folder. So this also removes the user's folders with the
  /// same prefix that are over a day old.
  explicit TemporaryFolder(const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tilewright
