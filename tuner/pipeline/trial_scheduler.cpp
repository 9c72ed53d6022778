#include "tuner/pipeline/trial_scheduler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace tilewright {

TrialScheduler::TrialScheduler(Runner& runner, const std::vector<RankInfo>& ranks)
    : runner_(runner), leader_(ranks.at(0).rank) {
  for (const RankInfo& info : ranks) {
    idle_.push_back(info.rank);
    ranks_.emplace(info.rank, RankState{.info = info, .has_worker = info.rank == leader_});
  }
}

const std::string& TrialScheduler::processor_for(const RankState& state) const {
  return needs_whole_host_ ? state.info.cpu : state.info.processor;
}

std::size_t TrialScheduler::devices() const {
  std::set<std::string> processors;
  for (const auto& [rank, state] : ranks_) processors.insert(processor_for(state));
  return processors.size();
}

std::set<std::string> TrialScheduler::busy_hosts() const {
  std::set<std::string> hosts;
  for (const auto& [rank, state] : ranks_) {
    if (state.running) hosts.insert(state.info.cpu);
  }
  return hosts;
}

std::deque<int>::const_iterator TrialScheduler::next_idle(std::optional<int> preferred) const {
  const auto is_free = [&](int rank) {
    const RankState& state = ranks_.at(rank);
    return !state.excluded && !state.suspect && !busy_processors_.contains(processor_for(state));
  };
  const auto at_home = std::ranges::find_if(idle_, [&](int rank) {
    return preferred && host_of(rank) == host_of(*preferred) && is_free(rank);
  });
  return at_home != idle_.end() ? at_home : std::ranges::find_if(idle_, is_free);
}

void TrialScheduler::submit(TrialRequest request, std::optional<int> builder) {
  // Pageable data is staged by all of the host's cores.
  needs_whole_host_ = request.problem.data == Place::pageable;
  start(*next_idle(builder), std::move(request));
  ++pending_;
}

void TrialScheduler::start(int rank, TrialRequest request) {
  RankState& state = ranks_.at(rank);
  std::erase(idle_, rank);
  busy_processors_.insert(processor_for(state));
  state.running = state.has_worker = true;
  request.idle_workers = static_cast<int>(std::ranges::count_if(ranks_, [&](const auto& other) {
    return other.first != rank && other.second.has_worker &&
           other.second.info.processor == state.info.processor;
  }));
  state.request = std::move(request);
  runner_.submit(rank, state.request);
}

bool TrialScheduler::finish(const TrialResult& result) {
  RankState& state = ranks_.at(result.rank);
  const Evaluation& evaluation = result.evaluations.at(0);
  if (result.action == Action::load && result.rank == leader_ &&
      !result.failure.value().may_pass()) {
    throw Error(
        fmt::format("cannot load {}: {}", to_string(state.request.problem), evaluation.reason));
  }
  state.running = false;
  busy_processors_.erase(processor_for(state));
  idle_.push_back(result.rank);
  const bool accepted = cancelled_ || accept_or_queue_retry(result);
  start_retry();
  if (accepted) --pending_;
  return accepted;
}

void TrialScheduler::cancel() {
  cancelled_ = true;
  pending_ -= retries_.size();
  retries_.clear();
  running_retry_.reset();
  for (const auto& [rank, state] : ranks_) {
    if (state.running) runner_.submit(rank, {Action::cancel_trial});
  }
}

// A failure may be the fault of the rank and not of the configuration, and a broken rank that fails
// quickly would soon use up the whole space. So a failure is accepted only from the leader or from
// a rank whose last trial passed. A kill or a lack of memory is retried even then, if the worker of
// another rank may have caused it.
bool TrialScheduler::accept_or_queue_retry(const TrialResult& result) {
  const Evaluation& evaluation = result.evaluations.at(0);
  const bool failed = !evaluation.ok() && evaluation.status != Status::predicted;
  const bool from_leader = result.rank == leader_;
  if (from_leader && running_retry_) {
    RankState& first_tried = ranks_.at(running_retry_->rank);
    first_tried.suspect = false;
    if (running_retry_->rank != leader_ && (!failed || running_retry_->failure.interrupted())) {
      first_tried.excluded = true;
      rank_faults_.emplace(running_retry_->rank, running_retry_->failure);
    }
    running_retry_.reset();
    return true;
  }
  RankState& state = ranks_.at(result.rank);
  const bool trusted = std::exchange(state.passed_last, evaluation.ok()) || from_leader;
  const bool contended = std::ranges::any_of(ranks_, [&](const auto& other) {
    return other.first != result.rank && other.second.has_worker;
  });
  if (!failed || (trusted && !(evaluation.interrupted() && contended))) return true;
  state.suspect = !from_leader;
  retries_.push_back({state.request, result.rank, evaluation});
  return false;
}

void TrialScheduler::start_retry() {
  const std::string& processor = processor_for(ranks_.at(leader_));
  if (retries_.empty() || busy_processors_.contains(processor)) return;
  const Retry& retry = running_retry_.emplace(std::move(retries_.front()));
  retries_.pop_front();
  if (retry.failure.interrupted()) {  // The leader needs all of its processor's memory.
    std::vector<int> sharing;
    for (auto& [rank, other] : ranks_) {
      if (rank == leader_ || processor_for(other) != processor) continue;
      other.excluded = true;
      if (std::exchange(other.has_worker, false)) sharing.push_back(rank);
    }
    runner_.stop_workers(sharing);
  }
  start(leader_, retry.request);
}

std::map<int, Evaluation> TrialScheduler::end_search() {
  std::vector<int> others;
  idle_.clear();
  for (auto& [rank, state] : ranks_) {
    idle_.push_back(rank);
    state.excluded = state.suspect = state.passed_last = false;
    if (rank != leader_ && std::exchange(state.has_worker, false)) others.push_back(rank);
  }
  runner_.stop_workers(others);
  cancelled_ = false;
  return std::exchange(rank_faults_, {});
}

}  // namespace tilewright
