#include "tuner/measure/repeats.hpp"

#include <algorithm>

namespace tilewright {

// Processes take turns on a GPU in time slices of milliseconds. An empty job waits for its turn as
// a repeat does, so it shows by how much the repeat was slowed.
void Repeats::add(double repeat_ms, double empty_job_ms) {
  constexpr double longest_idle_empty_job_ms = 0.2;
  const double idle_ms = repeat_ms / std::max(1.0, empty_job_ms / longest_idle_empty_job_ms);
  idle_ms_.insert(std::ranges::upper_bound(idle_ms_, idle_ms), idle_ms);
}

// The median leaves out the odd stall that the empty job after it did not see.
bool Repeats::are_enough() const {
  const auto count = static_cast<int>(idle_ms_.size());
  if (count < least_) return false;
  return count >= most_ || count * idle_ms_[(count - 1) / 2] >= 1e3 * seconds_;
}

}  // namespace tilewright
