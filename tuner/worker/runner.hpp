#pragma once

#include "tuner/worker/protocol.hpp"

namespace tilewright {

/// Takes requests to the ranks that serve them, and brings their results back. `LocalRunner` does
/// that within one process, `MpiRunner` across several, and a replay on a simulated clock. A rank
/// serves one trial and several builds at once. `Scheduler` chooses the ranks.
class Runner {
 public:
  Runner() = default;
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  virtual ~Runner() = default;

  /// Returns at once. Each `compile`, `load`, `evaluate` and `predict` will have one result.
  virtual void submit(int rank, const TrialRequest& request) = 0;
  /// Waits up to that long for whichever request ends first.
  virtual std::optional<TrialResult> collect(double seconds) = 0;
  /// Returns when the idle processes of these ranks have ended, and so freed their memory. The
  /// leader must not be among them. A rank starts its processes again at its next request.
  virtual void stop_workers(const std::vector<int>& /*ranks*/) {}
};

}  // namespace tilewright
