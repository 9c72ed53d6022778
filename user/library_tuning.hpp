#pragma once

#include "tilewright/kernel.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {

/// What the public `tune` calls share: tunes for the context's objective into the user's store, and
/// throws if there is no winner.
TuneResult tune_from_library(Context& context, const Operation& operation, Problem problem,
                             WorkerOptions worker, const TuneOptions& options);

}  // namespace tilewright
