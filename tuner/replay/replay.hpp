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
  const Evaluation& recorded(const Config& config) const { return recorded_.at(config); }
  bool has_build_times() const;
  /// What a search asked for, one at a time and in order. A time budget counts the recorded times.
  std::vector<Evaluation> run(SearchOptions options) const;

 private:
  std::map<Config, Evaluation> recorded_;
  std::unique_ptr<Domain> domain_;
  double optimum_ms_;
};

}  // namespace tilewright
