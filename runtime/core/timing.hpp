#pragma once

#include <string_view>
#include <vector>

namespace tilewright {

struct Timing {
  double median_ms = 0;
  double low_ms = 0;  ///< The median's 95% interval, or the samples' range where they are too few.
  double high_ms = 0;
  int samples = 0;
  std::vector<double> samples_ms{};  ///< Sorted. A stored winner has none.

  /// Half the interval, as a fraction of the median.
  double noise() const { return (high_ms - low_ms) / 2 / median_ms; }
  bool operator==(const Timing&) const = default;
};

/// What the L2 holds when a sample starts: nothing of the job's, or what its last run left. A
/// program launches its kernels itself, so there the cache is as the program leaves it.
enum class Cache { cold, warm, as_left };

/// "cold-cache", "warm-cache" or "cache-as-left".
std::string_view to_string(Cache cache);
/// Takes those, and "cold" and "warm".
Cache parse_cache(std::string_view text);

}  // namespace tilewright
