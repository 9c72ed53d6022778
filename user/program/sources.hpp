#pragma once

#include <set>

#include "user/program/file_tree.hpp"
#include "user/program/spec.hpp"

namespace tilewright::program {

/// The text of source files, by their absolute paths.
using SourceTexts = std::map<std::filesystem::path, std::string>;

/// A program's files, read once, so that all its builds see the same text.
struct Sources {
  /// For nvcc: the sources, and the headers that they reach beside themselves or through -I. For a
  /// folder: all its C, C++ and CUDA files.
  SourceTexts texts;
  /// Those that are included by an absolute path, so that a compiler would not read a copy.
  std::set<std::filesystem::path> immovable;
  std::vector<std::filesystem::path> include_folders;
  /// The other files that the program may need: the rest of its folder, or else the files that its
  /// arguments and string literals name by relative paths.
  FileTree others;
  /// The words of its flags or build command, and of its Makefiles and scripts.
  std::set<std::string, std::less<>> build_words;

  std::string hash;   ///< Of the sources and Makefiles. It does not depend on where they are.
  std::string stamp;  ///< Of the sizes and times of the other files that a build or run depends on.
};

/// Throws InputError if they cannot be read, or are too many.
Sources read_sources(const Spec& spec);

/// Whether the name has the extension of a C, C++ or CUDA source or header.
bool is_source_name(const std::filesystem::path& path);

/// An absolute path, with no dots and no slash at its end.
std::filesystem::path normal_path(const std::filesystem::path& base,
                                  const std::filesystem::path& path);

}  // namespace tilewright::program
