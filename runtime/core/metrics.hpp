#pragma once

#include <map>
#include <string>

namespace tilewright {

/// What is known of one run beside its time, by name. The journal, `best.json` and `--json` carry
/// whichever names there are.
using Metrics = std::map<std::string, double>;

namespace metric {

inline constexpr const char* energy = "energy_j";      ///< Of the whole card, in joules.
inline constexpr const char* power = "power_w";        ///< The mean while the energy was measured.
inline constexpr const char* occupancy = "occupancy";  ///< The fraction of an SM's warps in use.
inline constexpr const char* bytes = "bytes";          ///< Read plus written by a user's kernel.
inline constexpr const char* flops = "flops";          ///< Those that a user's kernel declares.

}  // namespace metric

inline double metric_or(const Metrics& metrics, const char* name, double otherwise) {
  const auto found = metrics.find(name);
  return found == metrics.end() ? otherwise : found->second;
}

}  // namespace tilewright
