// The flags that describe a user's whole program.
#pragma once

#include "cli/command.hpp"
#include "user/program/spec.hpp"

namespace tilewright {

struct ProgramFlags {
  std::vector<std::string> more_sources;
  Text nvcc_flags;
  Text build;
  Text run;
  std::vector<std::string> arguments;
  Text kernel;
  Text check;
  Text output_type;
  std::vector<std::string> conditions;

  Selection parameters;          ///< From `--set`, which the command reads for any operation.
  std::filesystem::path base{};  ///< What relative paths start from, if not the current folder.

  void add_to(Command& command);
  /// The options that tell one tuning of a program from another.
  std::vector<Option> identifying_options();
  bool given() const;
  /// Whether the command's first word is a source file or a folder, and not an operation or a T1
  /// file.
  bool is_named_by(const std::string& first) const;
  /// Throws InputError if a file is missing, or the flags do not go together.
  program::Spec spec(const std::string& first) const;
};

}  // namespace tilewright
