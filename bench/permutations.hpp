#pragma once

#include <filesystem>
#include <vector>

#include "runtime/core/problem.hpp"

namespace tilewright {

/// Reads a table with tab-separated columns: `shape`, `axes` and, if it is not f32, `dtype`. A
/// first line that names them may give them in any order. Throws InputError.
std::vector<Problem> read_permutations(const std::filesystem::path& path);

}  // namespace tilewright
