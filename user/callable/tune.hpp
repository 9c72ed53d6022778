#pragma once

#include "tilewright/callable.hpp"
#include "tuner/outcome.hpp"

namespace tilewright {

/// The public `tune`, for a caller that shows progress and wants every evaluation.
Outcome tune_callable(Context& context, const CallableSpec& spec, const TuneOptions& options,
                      const Progress& progress);

}  // namespace tilewright
