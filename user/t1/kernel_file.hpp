#pragma once

#include "device/kernel_source.hpp"
#include "runtime/core/kernel_record.hpp"
#include "user/t1/launch_geometry.hpp"

namespace tilewright {

/// How a T1 file's kernel is compiled and launched, at one problem size.
class KernelFile {
 public:
  /// Reads the source. `usual` is the default configuration. Throws InputError.
  KernelFile(const T1File& file, const Shape& size, const std::optional<Config>& usual);

  KernelSource source(const Config& config) const;
  std::map<std::string, std::string> other_macros(const Config& config) const;
  /// Throws InputError if an expression fails for this configuration.
  Dimensions dimensions(const Config& config, int multiprocessors = 0) const {
    return geometry_.dimensions(config, multiprocessors);
  }
  /// Whether the source uses `this_grid`, without which it cannot synchronize the grid.
  bool names_the_grid() const { return names_the_grid_; }
  const LaunchGeometry& geometry() const { return geometry_; }
  const std::map<std::string, std::string>& headers() const { return source_.headers; }
  /// Its name, file, options and formula.
  const KernelRecord& record() const { return record_; }
  /// A hash of the source, its headers and options, and the launch's expressions.
  const std::string& hash() const { return hash_; }

 private:
  void find_launch_macros();
  std::optional<LaunchFormula> formula(const T1File& file) const;

  python::Names names_;
  LaunchGeometry geometry_;
  KernelSource source_;
  std::vector<std::string> launch_macros_;  ///< Such as grid_size_x, if the source has them.
  bool names_the_grid_ = false;
  std::string hash_;
  KernelRecord record_;
};

}  // namespace tilewright
