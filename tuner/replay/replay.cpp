#include "tuner/replay/replay.hpp"

#include <algorithm>
#include <cmath>

namespace tilewright {

Replay::Replay(const std::vector<Evaluation>& recorded) : optimum_ms_(INFINITY) {
  std::vector<Config> configs;
  for (const Evaluation& evaluation : recorded) {
    configs.push_back(evaluation.config);
    recorded_[evaluation.config] = evaluation;
    optimum_ms_ = std::min(optimum_ms_, evaluation.cost_ms());
  }
  domain_ = listed_domain(std::move(configs));
}

bool Replay::has_build_times() const {
  return std::ranges::any_of(recorded_,
                             [](const auto& one) { return one.second.build_seconds > 0; });
}

std::vector<Evaluation> Replay::run(SearchOptions options) const {
  options.has_default = false;
  const std::unique_ptr<Search> search = make_search(*domain_, options);
  std::vector<Evaluation> asked;
  double seconds = 0;
  while (asked.size() < options.planned(*domain_) &&
         (asked.empty() || seconds < options.seconds.value_or(INFINITY))) {
    const Point point = search->next(INFINITY).value();
    const Evaluation& evaluation = asked.emplace_back(recorded_.at(domain_->config(point)));
    search->tell(point, evaluation.cost_ms());
    seconds += evaluation.timing.median_ms / 1e3;
  }
  return asked;
}

}  // namespace tilewright
