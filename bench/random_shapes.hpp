// Shapes that nobody tuned for, and how the library call fares on them.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/runner.hpp"
#include "runtime/core/problem.hpp"

namespace tilewright {

/// Thirty resident transposes of 100 MB to 1 GB, six of each element size. Size and short side are
/// log-uniform, and every other one is tall.
std::vector<Problem> random_transposes(std::uint64_t seed);

/// Thirty resident permutations of 100 MB to 1 GB and 3 to 6 axes, six of each element size. In
/// every third one the longer sides are multiples of 8, and in the others they are any number.
std::vector<Problem> random_permutes(std::uint64_t seed);

/// For each type, the same twenty resident GEMMs with sides from 512 to 12,000. Those of the
/// first ten are multiples of 64. Then f32, f64 and bf16 each have the same thirty more, whose
/// sides are log-uniform from 1 to 16,384.
std::vector<Problem> random_gemms(std::uint64_t seed);

/// The geometric mean and the least of our speed over the peer's, for the cases that have run.
void print_speed_ratios(const BenchmarkRunner& runner, const std::vector<Problem>& cases);

}  // namespace tilewright
