#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

namespace tilewright {

/// File contents by the name under which `#include` finds them.
using SourceFiles = std::map<std::string, std::string>;

/// A KernelSource's name, macros and probe, in which the configurations of one kernel differ.
using Instance = std::tuple<std::string, std::map<std::string, std::string>, std::string>;

/// What more there is to know of a source that a user wrote.
struct UserCode {
  std::filesystem::path folder{};           ///< The absolute path of its file's folder.
  std::vector<std::string> nvcc_options{};  ///< Those that NVRTC does not know.
  /// The tuning parameters that are macros, and whether each has several values.
  std::map<std::string, bool> parameters{};
  std::set<std::string> constants{};  ///< The other parameters.
  /// The toolkit's and the host's headers that it includes, which must not see those macros.
  std::set<std::string> system_headers{};
  std::string hide_macros{};  ///< Directives for before each of those headers, and for after it.
  std::string restore_macros{};
  /// The default configuration, if this may be another. It decides which compiler is used.
  std::optional<Instance> default_instance{};

  bool operator==(const UserCode&) const = default;
};

/// Everything that decides a kernel's machine code, apart from the compiler and the architecture.
struct KernelSource {
  std::string name;  ///< Of the `__global__` function, with any template arguments.
  std::string file;  ///< The member of `files` that defines it.
  SourceFiles files;
  std::map<std::string, std::string> macros;
  std::vector<std::string> options{};  ///< For the compiler, beside the usual ones.
  /// The user's headers, which the compiler reads from the disk: each path, with the hash that its
  /// contents must still have.
  std::map<std::string, std::string> headers{};
  /// An optional name expression, such as `&f<T>`. Its mangled name is returned with the
  /// code, which lets the host read types and constants that only the compiler knows.
  std::string probe{};
  std::optional<UserCode> user{};

  bool operator==(const KernelSource&) const = default;
};

/// A one-dimensional launch. Only gridDim.x may exceed 65,535, so kernels derive their tile
/// coordinates from blockIdx.x alone.
struct Geometry {
  std::int64_t blocks = 0;
  std::int64_t threads = 0;
  std::size_t shared_bytes = 0;  ///< Dynamic shared memory.
};

/// A launch in three dimensions, as a user's kernel may have it.
struct Dimensions {
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  std::int64_t shared_bytes = 0;
  /// The blocks of a thread block cluster. All 0 leaves that to the kernel's `__cluster_dims__`.
  std::array<std::int64_t, 3> cluster{};
  bool cooperative = false;  ///< A kernel that calls `grid.sync()` is launched so anyway.

  bool operator==(const Dimensions&) const = default;
};

/// `file` and the members of `library` that it includes, directly or not.
SourceFiles with_includes(const std::string& file, const SourceFiles& library);

std::string source_hash(const SourceFiles& files);

}  // namespace tilewright
