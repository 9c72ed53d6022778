#include "user/program/file_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/files.hpp"
#include "io/folders.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright::program {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_items = 50'000;
constexpr std::size_t most_bytes = 2 * gib;
constexpr int most_nested_links = 8;

// A configured build folder holds the absolute paths of the user's sources. A build in a copy of it
// would compile those, and write beside them.
bool is_left_out(const fs::path& folder) {
  std::error_code missing;
  const fs::path name = folder.filename();
  return name == ".git" || name == ".hg" || name == ".svn" ||
         fs::equivalent(folder, cache_folder(), missing) ||
         std::ranges::any_of(std::array{"CMakeCache.txt", "meson-private", "journal.jsonl"},
                             [&](const char* sign) { return fs::exists(folder / sign, missing); });
}

}  // namespace

void FileTree::add(const fs::path& path) { add(path, path, 0); }

void FileTree::add(const fs::path& path, const fs::path& root, int links) {
  std::error_code missing;
  if (items_.contains(path)) return;
  if (path != root && fs::is_symlink(path, missing)) {
    const fs::path target = fs::weakly_canonical(path, missing);
    const fs::path real_root = fs::canonical(root);
    if (missing || is_within(real_root, target) || ++links > most_nested_links) return;
    if (is_within(target, real_root)) {
      const fs::path inside = root / target.lexically_relative(real_root);
      items_[path] = {TreeItem::Kind::link, inside.lexically_relative(path.parent_path())};
      return;
    }
  }
  if (fs::is_regular_file(path, missing)) {
    items_[path] = {TreeItem::Kind::file};
    if (const std::uintmax_t bytes = fs::file_size(path, missing); !missing) bytes_ += bytes;
  } else if (fs::is_directory(path, missing) && (path == root || !is_left_out(path))) {
    items_[path] = {TreeItem::Kind::folder};
    for (const fs::directory_entry& entry : fs::directory_iterator(path, missing))
      add(entry.path(), root, links);
  }
  if (items_.size() > most_items || bytes_ > most_bytes) {
    throw InputError(fmt::format(
        "{} is too large for a private copy, whose limit is {} and {} files: keep large data "
        "elsewhere, and give the program its absolute path",
        root.string(), format_bytes(most_bytes), most_items));
  }
}

void copy_item(const fs::path& from, const TreeItem& item, const fs::path& to) {
  std::error_code error;
  if (fs::exists(fs::symlink_status(to, error))) return;
  create_folder(item.kind == TreeItem::Kind::folder ? to : to.parent_path());
  error.clear();
  if (item.kind == TreeItem::Kind::link) fs::create_symlink(item.link_target, to, error);
  if (item.kind == TreeItem::Kind::file) fs::copy_file(from, to, error);
  if (error && error != std::errc::no_such_file_or_directory)
    throw Error(
        fmt::format("cannot make a private copy of {}: {}", from.string(), error.message()));
}

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path way = path.lexically_relative(folder);
  return !way.empty() && *way.begin() != "..";
}

fs::path mirrored(const fs::path& root, const fs::path& path) {
  return root / path.relative_path();
}

}  // namespace tilewright::program
