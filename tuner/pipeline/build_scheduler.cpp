#include "tuner/pipeline/build_scheduler.hpp"

#include <algorithm>
#include <utility>

namespace tilewright {

BuildScheduler::BuildScheduler(Runner& runner, const std::vector<RankInfo>& ranks,
                               std::optional<int> compilers)
    : runner_(runner), leader_(ranks.at(0).rank) {
  for (const RankInfo& info : ranks) {
    // One core is left for measuring, unless there are so few that compiling would suffer more.
    const int usual = info.cores > 4 ? info.cores - 1 : info.cores;
    ranks_.emplace(info.rank, RankState{info.cpu, compilers.value_or(usual)});
  }
}

std::size_t BuildScheduler::compilers() const {
  std::size_t count = 0;
  for (const auto& [rank, state] : ranks_) count += state.compilers;
  return count;
}

const TrialResult* BuildScheduler::find(const std::string& id) const {
  const auto found = built_.find(id);
  return found == built_.end() ? nullptr : &found->second;
}

std::optional<int> BuildScheduler::free_rank(bool only_the_leader) const {
  std::optional<int> freest;
  int most_free = 0;
  for (const auto& [rank, state] : ranks_) {
    if (state.paused || (only_the_leader && rank != leader_)) continue;
    if (state.compilers - state.busy <= most_free) continue;
    most_free = state.compilers - state.busy;
    freest = rank;
  }
  return freest;
}

void BuildScheduler::start(Job& job, int rank) {
  job.rank = rank;
  ++ranks_.at(rank).busy;
  runner_.submit(rank, job.request);
}

void BuildScheduler::start_waiting() {
  std::erase_if(waiting_, [&](const std::string& id) {
    Job& job = jobs_.at(id);
    const std::optional<int> rank = free_rank(job.for_the_leader);
    if (rank) start(job, *rank);
    return rank.has_value();
  });
}

void BuildScheduler::submit(TrialRequest request) {
  const std::string id = request.build_id;
  if (jobs_.try_emplace(id, Job{std::move(request)}).second) waiting_.push_back(id);
  start_waiting();
}

void BuildScheduler::work_ahead() {
  for (; !later_.empty() && waiting_.empty() && free_rank(true); later_.pop_front()) {
    const std::string& id = later_.front().build_id;
    if (!built_.contains(id) && !jobs_.contains(id))
      start(jobs_.emplace(id, Job{later_.front()}).first->second, leader_);
  }
}

// A failure may be the fault of the rank and not of the configuration. So it is accepted only from
// the leader, or from a rank that has built something and was not short of memory.
bool BuildScheduler::finish(const TrialResult& result) {
  RankState& state = ranks_.at(result.rank);
  --state.busy;
  const Evaluation& verdict = result.evaluations.at(0);
  state.has_built = state.has_built || verdict.ok();
  const bool trusted = result.rank == leader_ || (state.has_built && !verdict.interrupted());

  Job& job = jobs_.at(result.build_id);
  const bool counts = trusted && !job.cancelled;
  if (trusted || job.cancelled) {
    if (trusted && !verdict.interrupted()) built_[result.build_id] = result;
    jobs_.erase(result.build_id);
  } else {
    job = {.request = job.request, .for_the_leader = true};
    waiting_.push_back(result.build_id);
  }
  start_waiting();
  return counts;
}

void BuildScheduler::cancel(const std::string& id) {
  Job& job = jobs_.at(id);
  if (!job.rank) {
    std::erase(waiting_, id);
    jobs_.erase(id);
    return;
  }
  job.cancelled = true;
  runner_.submit(*job.rank, {.action = Action::cancel_build, .build_id = id});
}

bool BuildScheduler::cancelling() const {
  return std::ranges::any_of(jobs_, [](const auto& one) { return one.second.cancelled; });
}

void BuildScheduler::keep_quiet(const std::set<std::string>& hosts) {
  for (auto& [rank, state] : ranks_) {
    const bool quiet = hosts.contains(state.host);
    if (std::exchange(state.paused, quiet) != quiet && state.busy > 0)
      runner_.submit(rank, {quiet ? Action::pause_builds : Action::resume_builds});
  }
  start_waiting();
}

}  // namespace tilewright
