// Lists and copies a user's files, for the private copies in which a program is built and run.
#pragma once

#include <filesystem>
#include <map>

namespace tilewright::program {

struct TreeItem {
  enum class Kind { file, folder, link };

  Kind kind = Kind::file;
  std::filesystem::path link_target{};  ///< Relative, and inside the tree.
};

/// Files by their absolute paths, with each folder before what it holds. Nothing in a copy of the
/// tree leads back to the user's files: a link out of the tree counts as what it points to.
class FileTree {
 public:
  /// Adds a file, or a folder with all that it holds but version control, CMake's and Meson's build
  /// folders, and Tilewright's own. Throws InputError if the tree gets too large to copy.
  void add(const std::filesystem::path& path);

  const std::map<std::filesystem::path, TreeItem>& items() const { return items_; }

 private:
  void add(const std::filesystem::path& path, const std::filesystem::path& root, int links);

  std::map<std::filesystem::path, TreeItem> items_;
  std::uintmax_t bytes_ = 0;
};

/// Creates missing folders. It leaves alone what is there already, and skips a file that is gone.
void copy_item(const std::filesystem::path& from, const TreeItem& item,
               const std::filesystem::path& to);

/// Whether `path` is `folder` or lies in it, judged by their names alone.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Where the copy of an absolute path lies, in a folder that stands for the file system's root.
std::filesystem::path mirrored(const std::filesystem::path& root,
                               const std::filesystem::path& path);

}  // namespace tilewright::program
