#include "tuner/measure/sampling.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/stopwatch.hpp"

namespace tilewright {
namespace {

constexpr int least_samples = 3;
constexpr int samples_for_an_interval =
    6;  // The range of fewer misses the median over 5% of the time.

}  // namespace

// A distribution-free confidence interval: the number of samples below the true median is binomial.
// So the interval is a pair of order statistics, and an outlier barely moves it.
Timing summarise(std::vector<double> samples_ms) {
  std::ranges::sort(samples_ms);
  const std::vector<double>& sorted = samples_ms;
  const auto count = static_cast<int>(sorted.size());
  const int trimmed = std::max(0, static_cast<int>((count - 1.96 * std::sqrt(count) - 1) / 2));
  return {.median_ms = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2,
          .low_ms = sorted[trimmed],
          .high_ms = sorted[count - 1 - trimmed],
          .samples = count,
          .samples_ms = sorted};
}

Timing sample_until(const StoppingRule& rule, const std::function<double()>& sample_ms) {
  const Stopwatch wall;
  std::vector<double> sorted;
  while (true) {
    const double time = sample_ms();
    sorted.insert(std::ranges::upper_bound(sorted, time), time);
    Timing timing = summarise(sorted);
    if (sorted.front() > rule.prune_above_ms || timing.samples >= rule.most_samples ||
        (timing.samples >= samples_for_an_interval && timing.noise() < rule.noise) ||
        (timing.samples >= least_samples &&
         (wall.seconds() >= rule.seconds || sorted.front() > rule.outclassed_above_ms()))) {
      return timing;
    }
  }
}

}  // namespace tilewright
