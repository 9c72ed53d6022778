#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "device/rank_topology.hpp"
#include "tuner/worker/runner.hpp"

namespace tilewright {

/// Decides which rank serves each trial: the one that has been idle the longest, but never one
/// whose processor another rank is using. A failure that may be a rank's own is retried on the
/// leader.
class TrialScheduler {
 public:
  /// The first of the ranks is the leader. The runner must outlive the scheduler.
  TrialScheduler(Runner& runner, const std::vector<RankInfo>& ranks);

  int leader() const { return leader_; }
  /// How many trials can run at once.
  std::size_t devices() const;
  bool can_submit() const { return next_idle(leader_) != idle_.end(); }
  bool busy() const { return pending_ > 0; }
  /// The hosts on which a trial is running.
  std::set<std::string> busy_hosts() const;
  const std::string& host_of(int rank) const { return ranks_.at(rank).info.cpu; }

  /// Requires `can_submit`. `builder` is the rank that compiled it, whose host is preferred because
  /// it is sure to find the code in its cache. The problem may change only after `end_search`.
  void submit(TrialRequest request, std::optional<int> builder);
  /// Takes a result from the runner. Returns false if the trial is tried again. Throws if the
  /// leader's worker cannot load the problem, which is not the fault of a configuration.
  bool finish(const TrialResult& result);
  /// Kills the workers that are busy. Their results must still go to `finish`.
  void cancel();
  /// Ends the other ranks' workers, so that the leader has the memory and the GPU to itself.
  /// Returns, by rank, each failure that was blamed on the rank and not on its configuration.
  std::map<int, Evaluation> end_search();

 private:
  struct RankState {
    RankInfo info;
    TrialRequest request{};
    bool running = false;
    bool has_worker = false;
    bool passed_last = false;
    bool suspect = false;   ///< It gets no trial until the leader has retried the one it failed.
    bool excluded = false;  ///< It gets no more trials of this problem.
  };

  struct Retry {
    TrialRequest request;
    int rank;
    Evaluation failure;
  };

  const std::string& processor_for(const RankState& state) const;
  std::deque<int>::const_iterator next_idle(std::optional<int> preferred) const;
  void start(int rank, TrialRequest request);
  bool accept_or_queue_retry(const TrialResult& result);
  void start_retry();

  Runner& runner_;
  int leader_;
  std::map<int, RankState> ranks_;
  std::deque<int> idle_;
  std::set<std::string> busy_processors_;
  bool needs_whole_host_ = false;
  bool cancelled_ = false;
  std::size_t pending_ = 0;
  std::deque<Retry> retries_;
  std::optional<Retry> running_retry_;
  std::map<int, Evaluation> rank_faults_;
};

}  // namespace tilewright
