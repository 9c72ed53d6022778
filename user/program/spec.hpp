#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/core/space.hpp"

namespace tilewright::program {

/// A program as its user describes it: either sources for nvcc, or a folder with its own commands.
struct Spec {
  std::filesystem::path base{};                  ///< What flags and arguments are relative to.
  std::vector<std::filesystem::path> sources{};  ///< Absolute, like `base` and `folder`.
  std::string nvcc_flags{};
  std::filesystem::path folder{};
  std::string build{};  ///< A shell command, like `run`.
  std::string run{};
  std::vector<std::string> arguments{};
  std::string kernel{};  ///< A regular expression. If it is empty, all kernels count.
  std::string check{};   ///< "outputs", "exit", or empty for the default.
  std::string output_type{};

  Selection parameters{};
  std::vector<std::string> conditions{};
  /// Overrides `Sources::stamp`. The tuner passes its own stamp to its workers, so that a log which
  /// grows in the folder does not look like a change of the program.
  std::string stamp{};

  bool has_own_build() const { return !folder.empty(); }
  /// The first source, or the folder.
  const std::filesystem::path& path() const { return has_own_build() ? folder : sources.at(0); }
  /// With no parameter there is no candidate, so nothing needs to be compared.
  bool checks_outputs() const {
    return check.empty() ? !parameters.values.empty() : check == "outputs";
  }

  /// As words like "--kernel=copy", for a worker's command line and for `best.json`.
  std::vector<std::string> words() const;
  static Spec from_words(const std::vector<std::string>& words);
};

/// Splits at spaces as a shell does, with quotes and backslashes, but expands nothing.
std::vector<std::string> split_words(std::string_view text);

}  // namespace tilewright::program
