#pragma once

#include <deque>
#include <map>
#include <set>

#include "tuner/outcome.hpp"
#include "tuner/pipeline/trial_pipeline.hpp"
#include "tuner/trial_cache.hpp"

namespace tilewright {

/// The search of one problem. Whenever the pipeline has room, it asks a strategy for one more
/// configuration, which it takes from the journal or else submits.
class SearchLoop {
 public:
  /// The references must outlive it.
  SearchLoop(const TrialPipeline::Setting& setting, SearchOptions search, Scheduler& scheduler,
             TrialCache& cache, Outcome& outcome);

  /// Fills in the outcome's evaluations, in the order in which they were proposed, and its best so
  /// far. `reserve` says how many seconds of the budget must be left afterwards. Throws
  /// LoadFailure.
  void run(const Domain& domain, const Progress& progress, const std::function<double()>& reserve);

 private:
  void search(const Domain& domain);
  /// The second at which the last trial should have ended.
  double deadline() const;
  bool out_of_time() const;
  bool may_propose() const;
  void propose(const Domain& domain);
  std::optional<Point> next_point();
  void advance(double seconds);
  void abandon_stragglers();
  void prune_against(const Evaluation& best);
  void accept(const Evaluation& result);

  Clock clock_;
  SearchOptions search_;
  Scheduler& scheduler_;
  TrialCache& cache_;
  Outcome& outcome_;
  TrialPipeline pipeline_;
  Progress progress_;
  std::function<double()> reserve_;
  double reserved_seconds_ = 0;

  std::unique_ptr<Search> strategy_;
  bool closed_ = false;  ///< Nothing more is to be proposed.
  std::map<Config, Point> pending_;
  std::map<Config, std::size_t> order_;  ///< When each was first proposed.
  bool has_first_result_ = false;
  Config default_;
  /// Points whose builds were given up. They get another chance if the space runs out first.
  std::deque<Point> abandoned_;
  bool patient_ = false;
};

}  // namespace tilewright
