#pragma once

#include <functional>
#include <limits>
#include <string_view>
#include <vector>

namespace tilewright {

struct Timing {
  double median_ms = 0;
  double low_ms = 0;  ///< The median's 95% interval, or the samples' range where they are too few.
  double high_ms = 0;
  int samples = 0;
  std::vector<double> samples_ms{};  ///< Sorted. A stored winner has none.

  /// Half the interval, as a share of the median.
  double noise() const { return (high_ms - low_ms) / 2 / median_ms; }
  bool operator==(const Timing&) const = default;
};

/// What the L2 holds when a sample starts: nothing of the job's, or what its last run left.
enum class Cache { cold, warm };

/// "cold-cache" or "warm-cache".
std::string_view to_string(Cache cache);
/// Takes those, and "cold" and "warm".
Cache parse_cache(std::string_view text);

/// When there are samples enough.
struct StoppingRule {
  double noise = 0.01;  ///< Stop at this noise, from the sixth sample on.
  int most_samples = 200;
  double seconds = 0.15;  ///< Stop after this much wall time, from the third sample on.
  /// Stop at once if the first sample is slower than this.
  double hopeless_ms = std::numeric_limits<double>::max();
};

Timing summarise(std::vector<double> samples_ms);
Timing sample_until(const StoppingRule& rule, const std::function<double()>& sample_ms);

}  // namespace tilewright
