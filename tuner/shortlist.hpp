#pragma once

#include "tuner/pipeline/trial_pipeline.hpp"
#include "tuner/search/search.hpp"
#include "tuner/trial_cache.hpp"

namespace tilewright {

/// For a problem on host data whose runs are long, returns the few configurations that its cost
/// model ranks best. For any other it returns none, and the space is searched directly.
std::vector<Config> shortlist(const Domain& domain, const SearchOptions& search,
                              TrialPipeline& pipeline, TrialCache& cache,
                              const std::function<void()>& progress);

}  // namespace tilewright
