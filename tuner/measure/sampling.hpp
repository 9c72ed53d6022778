#pragma once

#include <functional>
#include <limits>
#include <vector>

#include "runtime/core/timing.hpp"

namespace tilewright {

/// Decides when a timing has enough samples.
struct StoppingRule {
  double noise = 0.01;  ///< Stop at this noise, from the sixth sample on.
  int most_samples = 200;
  double seconds = 0.15;  ///< Stop after this much wall time, from the third sample on.
  /// Early pruning: stop at once if the first sample is slower than this.
  double prune_above_ms = std::numeric_limits<double>::max();

  /// Stop at the third sample if all are slower than this. With the usual pruning at twice the best
  /// time, that is 20% behind the best, and too far for the final round.
  double outclassed_above_ms() const { return 0.6 * prune_above_ms; }
};

Timing summarise(std::vector<double> samples_ms);
Timing sample_until(const StoppingRule& rule, const std::function<double()>& sample_ms);

}  // namespace tilewright
