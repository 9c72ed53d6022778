// NVRTC does not report which headers it reads, so this scans a user's source for them. It errs
// towards too many, because a missed header would let an edit go unnoticed by the cache.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "device/kernel_source.hpp"

namespace tilewright {

struct IncludedHeaders {
  SourceFiles own;               ///< The contents, by path, of those on the search path.
  std::set<std::string> system;  ///< The names of the others, such as "cub/cub.cuh".
};

/// Finds each file that `text` may include, directly or not. The search path starts with the
/// source's own folder. `macro_values` are the values of its -D macros.
IncludedHeaders find_headers(std::string_view text,
                             const std::vector<std::filesystem::path>& search_path,
                             const std::vector<std::string>& macro_values);

}  // namespace tilewright
