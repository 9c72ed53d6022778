#include "tuner/shortlist.hpp"

#include <algorithm>
#include <cmath>

namespace tilewright {
namespace {

constexpr double long_problem_ms = 500;
constexpr std::size_t shortlist_size = 3;

/// Predictions are journalled, so that a resumed run has the same shortlist.
class Predictions {
 public:
  Predictions(TrialPipeline& pipeline, TrialCache& cache) : pipeline_(pipeline), cache_(cache) {}

  void request(const Config& config) {
    const Evaluation* const known = cache_.find(key(config));
    if (known != nullptr && known->status == Status::predicted) {
      milliseconds_[config] = known->timing.median_ms;
    } else {
      pipeline_.submit(config, Action::predict);
    }
  }

  void collect() {
    for (const TrialPipeline::Finished& one : pipeline_.advance(1)) {
      const Evaluation& result = one.evaluation;
      cache_.record(key(result.config), result, one.rank);
      if (result.status == Status::predicted)
        milliseconds_[result.config] = result.timing.median_ms;
    }
  }

  /// Infinite for one that failed, or was never predicted.
  double milliseconds(const Config& config) const {
    return milliseconds_.contains(config) ? milliseconds_.at(config) : INFINITY;
  }

 private:
  std::string key(const Config& config) const { return cache_.key(config) + "/predicted"; }

  TrialPipeline& pipeline_;
  TrialCache& cache_;
  std::map<Config, double> milliseconds_;
};

}  // namespace

std::vector<Config> shortlist(const Domain& domain, const SearchOptions& search,
                              TrialPipeline& pipeline, TrialCache& cache,
                              const std::function<void()>& progress) {
  const Problem& problem = pipeline.setting().limited;
  // A prediction checks no result, so of a user's kernel it might pick only wrong configurations.
  if (search.strategy != Strategy::automatic || !search.may_rank || !problem.streamed() ||
      problem.is_users() || problem.objective != Objective::time || domain.size() <= shortlist_size)
    return {};
  std::vector<Config> space;
  while (static_cast<double>(space.size()) < domain.size())
    space.push_back(domain.config(domain.at(space.size())));

  Predictions predictions(pipeline, cache);
  predictions.request(space.front());
  while (pipeline.pending() > 0) predictions.collect();
  const double default_ms = predictions.milliseconds(space.front());
  if (default_ms < long_problem_ms || std::isinf(default_ms)) return {};

  for (auto next = space.begin() + 1; next != space.end(); ++next) predictions.request(*next);
  const double half_the_budget = search.seconds.value_or(INFINITY) / 2;
  for (; pipeline.pending() > 0; predictions.collect()) {
    progress();
    if (pipeline.setting().clock() >= half_the_budget) break;
  }
  pipeline.drain();
  while (pipeline.pending() > 0 || !pipeline.idle()) predictions.collect();

  std::ranges::stable_sort(space, {},
                           [&](const Config& one) { return predictions.milliseconds(one); });
  space.resize(shortlist_size);
  return space;
}

}  // namespace tilewright
