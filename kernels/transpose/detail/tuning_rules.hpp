// The tuning rules that the transposes and `permute` have in common.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "device/device_info.hpp"
#include "io/quantities.hpp"
#include "runtime/core/matrix.cuh"
#include "runtime/core/problem.hpp"

namespace tilewright {

/// Once a kernel has filled the L2 in the usual way, strided copies over PCIe run at two thirds of
/// their speed. These compiler options mark a tile, which is touched only once, to be evicted
/// first.
inline std::vector<std::string> evict_first_options() {
  return {"--ptxas-options=--def-load-cache=cs", "--ptxas-options=--def-store-cache=cs"};
}

/// The size of a default problem, which must be several times the L2 and the memory limit.
inline double default_elements(const Problem& problem, const DeviceInfo& device, int bytes) {
  const std::size_t limit =
      problem.streamed() ? std::min(problem.memory_limit.value_or(0), gib) : 0;
  return static_cast<double>(std::max({4 * device.l2_bytes, 4 * limit, 32 * mib})) / bytes;
}

/// The side of the largest square tile worth streaming, if a slot has room for `slot_elements`.
/// Copies gain little beyond a side of 4096, and overlap needs a dozen tiles or more.
inline Index largest_tile_side(double problem_elements, double slot_elements) {
  const double overlaps = std::clamp(std::sqrt(problem_elements) / 4, 256.0, 4096.0);
  return std::bit_floor(static_cast<std::size_t>(std::min(std::sqrt(slot_elements), overlaps)));
}

}  // namespace tilewright
