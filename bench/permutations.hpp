// Permutations that nobody tuned for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "runtime/core/problem.hpp"

namespace tilewright {

/// Thirty resident permutations of 100 MB to 1 GB and 3 to 6 axes, six of each element size. In
/// every third one the longer sides are multiples of 8, and in the others they are any number.
std::vector<Problem> random_permutes(std::uint64_t seed);

/// A table whose columns are separated by tabs: `shape`, `axes` and, if it is not f32, `dtype`. A
/// first line that names them may give them in any order. Throws InputError.
std::vector<Problem> read_permutations(const std::filesystem::path& path);

}  // namespace tilewright
