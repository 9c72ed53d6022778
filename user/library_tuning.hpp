#pragma once

#include "tilewright/kernel.hpp"
#include "tuner/outcome.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {

/// What the public `tune` calls share: tunes for the context's objective into the user's store, and
/// throws if there is no winner.
Outcome tune_into_store(Context& context, const Operation& operation, Problem problem,
                        WorkerOptions worker, const TuneOptions& options, const Progress& progress);

/// The outcome must have a winner.
TuneResult result_of(const Outcome& outcome);

}  // namespace tilewright
