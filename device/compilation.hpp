// One run of one compiler. `compile` chooses between them, and caches their results.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "device/compiler.hpp"

namespace tilewright {

inline constexpr const char* ptxas_statistics = "--ptxas-options=-v";

struct Compilation {
  const KernelSource& source;
  std::vector<std::string> options;     ///< From `compiler_options`.
  std::filesystem::path source_folder;  ///< Where the cache keeps copies of its files.
  bool syntax_only = false;             ///< If so, it stops after the front end, with no result.

  /// One of the source's files, after a #line that names its copy.
  std::string located(const std::string& name) const;
  /// A header that hides the parameters' macros while `text` is read.
  std::string hiding_parameters(const std::string& text) const;
};

/// The two throw CompileError.
Cubin run_nvrtc(const Compilation& compilation);
Cubin run_nvcc(const Compilation& compilation, const std::filesystem::path& nvcc);

/// The capabilities that NVRTC can compile for.
std::vector<int> known_architectures();
std::pair<int, int> nvrtc_version();

/// The cache key holds the headers' hashes, so a header edited since then would poison the cache.
/// Throws SourceChanged.
void require_unchanged_headers(const KernelSource& source);

}  // namespace tilewright
