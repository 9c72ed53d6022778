#pragma once

#include <deque>
#include <map>
#include <set>

#include "device/rank_topology.hpp"
#include "tuner/worker/runner.hpp"

namespace tilewright {

/// Keeps the compilers of all ranks busy, and remembers what they have built. It outlives a
/// problem, so that compilers with nothing to do can work ahead for the next ones.
class BuildScheduler {
 public:
  /// The first of the ranks is the leader. Each has `compilers` compilers, or by default one for
  /// each core but the one that measures. The runner must outlive the scheduler.
  BuildScheduler(Runner& runner, const std::vector<RankInfo>& ranks, std::optional<int> compilers);

  std::size_t compilers() const;
  /// Whether a build that is submitted now would start at once.
  bool has_room() const { return waiting_.empty() && free_rank(false); }
  /// The result of an earlier build, or null.
  const TrialResult* find(const std::string& id) const;

  /// Takes a `compile` request, and does nothing if that build is already under way. It must not be
  /// one that is being cancelled.
  void submit(TrialRequest request);
  /// The same for a build that is not needed yet. It starts only in `work_ahead`.
  void submit_for_later(TrialRequest request) { later_.push_back(std::move(request)); }
  /// Gives such builds to the leader's compilers that are free.
  void work_ahead();
  /// Takes a result from the runner. Returns false if it does not count, because the build was
  /// cancelled or is tried again.
  bool finish(const TrialResult& result);

  /// Kills the compiler that has this build.
  void cancel(const std::string& id);
  /// Whether the result of a cancelled build has yet to arrive.
  bool cancelling() const;
  /// Pauses the compilers of these hosts, and resumes all others.
  void keep_quiet(const std::set<std::string>& hosts);

 private:
  struct RankState {
    std::string host;
    int compilers = 1;
    int busy = 0;
    bool paused = false;
    bool has_built = false;
  };

  struct Job {
    TrialRequest request;
    std::optional<int> rank{};  ///< None while it waits.
    bool for_the_leader = false;
    bool cancelled = false;
  };

  std::optional<int> free_rank(bool only_the_leader) const;
  void start(Job& job, int rank);
  void start_waiting();

  Runner& runner_;
  int leader_;
  std::map<int, RankState> ranks_;
  std::map<std::string, Job> jobs_;  ///< By id, those that wait or run.
  std::deque<std::string> waiting_;
  std::deque<TrialRequest> later_;
  std::map<std::string, TrialResult> built_;
};

}  // namespace tilewright
