#pragma once

#include "tilewright/callable.hpp"
#include "tuner/outcome.hpp"
#include "user/callable/buffers.hpp"

namespace tilewright {

/// The public `tune`, for a caller that shows progress and wants every evaluation. The first
/// buffers may have `tolerances` of their own.
Outcome tune_callable(Context& context, const CallableSpec& spec, const TuneOptions& options,
                      const Progress& progress, std::vector<BufferTolerance> tolerances = {});

}  // namespace tilewright
