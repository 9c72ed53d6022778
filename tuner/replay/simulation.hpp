// A replay through the real search loop and scheduler, with recorded times in place of the
// compilers and the GPU.
#pragma once

#include "tuner/outcome.hpp"
#include "tuner/replay/replay.hpp"

namespace tilewright {

/// On a simulated clock, a build takes its recorded time on one of that many compilers, and a trial
/// takes four recorded runs. Choosing what to try takes no time, and there is no final round.
Outcome simulate(const Replay& replay, SearchOptions search, int compilers);

}  // namespace tilewright
