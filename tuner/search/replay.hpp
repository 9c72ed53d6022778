#pragma once

#include <map>
#include <memory>
#include <vector>

#include "tuner/evaluation.hpp"
#include "tuner/search/search.hpp"

namespace tilewright {

/// Runs searches against the recorded times of one problem.
class Replay {
 public:
  explicit Replay(const std::vector<Evaluation>& recorded);

  const Domain& domain() const { return *domain_; }
  /// Infinite if every configuration failed.
  double optimum_ms() const { return optimum_ms_; }
  /// What the search asked for, in order. A time budget counts the recorded times.
  std::vector<Evaluation> run(SearchOptions options) const;

 private:
  std::map<Config, Evaluation> recorded_;
  std::unique_ptr<Domain> domain_;
  double optimum_ms_;
};

}  // namespace tilewright
