#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "device/compiler.hpp"

namespace tilewright {

/// One compilation's place in the cache on disk. With no home, a read-only one or a full disk,
/// nothing is kept, which costs the next run a compilation and nothing else.
class KernelCache {
 public:
  /// `nvcc` is empty for NVRTC. The source must outlive the cache.
  KernelCache(const KernelSource& source, const std::vector<std::string>& options,
              const std::filesystem::path& nvcc);

  /// Where `keep_sources` puts copies of the source's files. Empty if there is no cache.
  const std::filesystem::path& source_folder() const { return source_folder_; }
  void keep_sources() const;

  /// Returns nothing if the file is missing, unreadable or damaged.
  std::optional<Cubin> find() const;
  void keep(const Cubin& cubin) const;

  /// The compiler that was chosen for this source, as a digit.
  std::optional<int> find_choice() const;
  void keep_choice(int choice) const;

 private:
  std::string read(const char* section) const;
  void write(const std::filesystem::path& path, const std::string& contents) const;

  const KernelSource& source_;
  std::filesystem::path root_;
  std::filesystem::path source_folder_;
  std::string key_;
};

}  // namespace tilewright
