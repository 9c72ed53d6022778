#pragma once

#include <set>

#include "tuner/outcome.hpp"
#include "tuner/trial_cache.hpp"
#include "tuner/worker/worker.hpp"

namespace tilewright {

/// Chooses the winner from a search's evaluations. Wrong code is often the fastest, so the leading
/// configurations get a stricter check before they are timed against each other.
class FinalRound {
 public:
  /// The references must outlive it. `seconds_left` gives what remains of the problem's time
  /// budget.
  FinalRound(const Operation& operation, const Problem& limited, Worker& worker, TrialCache& cache,
             Outcome& outcome, std::function<double()> seconds_left,
             std::function<void()> pause_compilers)
      : operation_(operation),
        limited_(limited),
        worker_(worker),
        cache_(cache),
        outcome_(outcome),
        seconds_left_(std::move(seconds_left)),
        pause_compilers_(std::move(pause_compilers)) {}

  /// Fills in the outcome's finalists and its winner, or else its refusal.
  void run();

  /// About how long it would take for the search so far.
  static double expected_seconds(const Outcome& outcome);

 private:
  Trial trial(const Config& config) const { return Trial::of(operation_, config); }
  Evaluation& searched(const Config& config);
  /// What the budget leaves for finalists, after the checks that no budget skips.
  double spare_seconds() const;
  bool fits_the_budget(std::size_t finalists) const;
  std::vector<Evaluation> compare(const std::vector<Evaluation>& finalists);
  void reject(const Evaluation& failure);

  bool default_is_outvoted();
  // Each of these returns false if it has rejected a finalist, so that the next fastest move up.
  bool verify(const std::vector<Evaluation>& leaders);
  bool measure(const std::vector<Evaluation>& leaders);
  bool time_each_alone(std::vector<Evaluation> results);
  bool time_the_winner_again();
  void check_other_sizes();
  void find_best_native();

  const Operation& operation_;
  const Problem& limited_;
  Worker& worker_;
  TrialCache& cache_;
  Outcome& outcome_;
  std::function<double()> seconds_left_;
  std::function<void()> pause_compilers_;  ///< Called before anything is timed.
  std::set<Config> verified_;
};

}  // namespace tilewright
