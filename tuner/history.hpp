#pragma once

#include <utility>
#include <vector>

namespace tilewright {

/// How the tuning of one problem went, by the wall clock.
struct History {
  // These four follow each other on the leader's device, and add up to the whole.
  double setup_seconds = 0;      ///< Starting CUDA, and making the inputs and the reference.
  double measuring_seconds = 0;  ///< Checking and timing configurations.
  double waiting_seconds = 0;    ///< Idle during the search, mostly waiting for a compiler.
  double final_seconds = 0;

  // These two overlap with the above.
  double compiler_seconds = 0;  ///< Summed over all compilers.
  double model_seconds = 0;     ///< Choosing what to try next.

  /// Each time that a configuration took the lead: the second, and its time.
  std::vector<std::pair<double, double>> best_ms_by_second{};

  double seconds() const {
    return setup_seconds + measuring_seconds + waiting_seconds + final_seconds;
  }
};

}  // namespace tilewright
