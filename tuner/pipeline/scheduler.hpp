#pragma once

#include <functional>

#include "tuner/pipeline/build_scheduler.hpp"
#include "tuner/pipeline/trial_scheduler.hpp"

namespace tilewright {

/// The compilers and the devices of all ranks, behind one runner.
struct Scheduler {
  Scheduler(Runner& through, const std::vector<RankInfo>& ranks, std::optional<int> compilers)
      : runner(through), builds(through, ranks, compilers), trials(through, ranks) {}

  Runner& runner;
  BuildScheduler builds;
  TrialScheduler trials;
};

/// Returns the seconds since the tuning of a problem began. A replay's clock is simulated.
using Clock = std::function<double()>;

}  // namespace tilewright
