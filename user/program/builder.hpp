#pragma once

#include "io/command.hpp"
#include "runtime/core/operation.hpp"
#include "user/program/parameters.hpp"

namespace tilewright::program {

/// How to start a built program, in a working copy.
struct Invocation {
  std::vector<std::string> words;
  std::filesystem::path folder;
};

/// Builds a program in a private copy of its sources, with nvcc or with its own command.
class Builder {
 public:
  /// Throws InputError if the flags or commands would reach the user's own files.
  Builder(const Spec& spec, const Sources& sources);

  /// A hash of all that a build depends on, except the edits, the GPU and the compiler.
  std::string settings_hash() const;
  /// Configurations with the same edits share a build.
  std::string id(const Edits& edits) const;
  /// Returns the build's folder in the cache. Throws CompileError.
  std::filesystem::path build(const Edits& edits, int capability) const;
  /// Fills `scratch` with the files that a run may read or write.
  Invocation working_copy(const std::filesystem::path& build,
                          const std::filesystem::path& scratch) const;

 private:
  std::filesystem::path copy_of(const std::filesystem::path& path,
                                const std::filesystem::path& build) const;
  void copy_sources(const Edits& edits, const std::filesystem::path& build) const;
  std::vector<std::string> nvcc_command(const std::filesystem::path& build, int capability) const;
  void make(const Edits& edits, int capability, const std::filesystem::path& build) const;

  const Spec& spec_;
  const Sources& sources_;
  std::vector<std::string> flags_;
};

/// What the build printed.
std::string build_log(const std::filesystem::path& build);

}  // namespace tilewright::program
