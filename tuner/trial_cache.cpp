#include "tuner/trial_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tilewright {

std::string TrialCache::key(const Config& config) const {
  std::string& usual = keys_[config];
  if (usual.empty())
    usual = journal_key(operation_, problem_, config, device_, options_.worker.cache);
  if (!problem_.streamed() || problem_.memory_limit) return usual;
  // The default limit follows the free memory, and matters only where it changes the plan.
  return fmt::format("{}/{}B", usual, operation_.peak_bytes(limited_, config));
}

// The time-out is part of this key, because a longer one may let the configuration finish.
std::string TrialCache::timed_out_key(const std::string& usual) const {
  return fmt::format("{}/{}s", usual, options_.worker.timeout_seconds);
}

const Evaluation* TrialCache::find(const std::string& own_key) const {
  return options_.fresh ? nullptr : journal_.find(own_key);
}

const Evaluation* TrialCache::recall(const Config& config, double prune_above_ms) const {
  const std::string own_key = key(config);
  const Evaluation* known = find(own_key);
  if (known == nullptr) known = find(timed_out_key(own_key));
  if (known == nullptr || known->interrupted()) return nullptr;
  // A pruned result has one sample, which is enough only if this search would prune it too.
  return known->dropped_early() && known->cost_ms() <= prune_above_ms ? nullptr : known;
}

std::vector<Point> TrialCache::known_points(const Domain& domain) const {
  std::set<std::pair<double, Point>> by_cost;
  for (const JournalLine* one : journal_.searched(problem_)) {
    const std::optional<Point> point = domain.point_of(one->evaluation.config);
    if (point && recall(one->evaluation.config, 0) == &one->evaluation)
      by_cost.emplace(one->evaluation.cost(problem_.objective), *point);
  }
  std::vector<Point> points;
  points.reserve(by_cost.size());
  for (const auto& [cost, point] : by_cost) points.push_back(point);
  return points;
}

JournalLine TrialCache::line(const std::string& own_key, const Evaluation& evaluation) const {
  return {.key = own_key,
          .problem = problem_,
          .evaluation = evaluation,
          .cache = options_.worker.cache,
          .source_hash = operation_.source_hash(evaluation.config),
          .toolchain = device_.toolchain(),
          .rank = options_.own_rank};
}

void TrialCache::record(const std::string& own_key, const Evaluation& evaluation,
                        std::optional<int> rank) {
  JournalLine whole = line(own_key, evaluation);
  if (options_.own_rank && rank) whole.rank = rank;
  journal_.append(whole);
}

void TrialCache::record_search(const Evaluation& result, std::optional<int> rank) {
  const std::string usual = key(result.config);
  record(result.status == Status::timed_out ? timed_out_key(usual) : usual, result, rank);
}

void TrialCache::record_final(const std::string& own_key, const Evaluation& result) {
  JournalLine whole = line(own_key, result);
  whole.of_final = true;
  journal_.append(whole);
}

Evaluation TrialCache::record_cut(const Config& config, double seconds) {
  Evaluation result = {.config = config,
                       .status = Status::timed_out,
                       .reason = fmt::format("the time budget ended it after {:.1f} s", seconds),
                       .metrics = {{"cut_after_s", seconds}}};
  record(key(config) + "/cut", result);
  return result;
}

const Evaluation* TrialCache::recall_cut(const Config& config, double seconds_left) const {
  const Evaluation* const known = find(key(config) + "/cut");
  // Without this, each run under the same budget would spend it on the same trial.
  return known != nullptr && seconds_left < 2 * metric_or(known->metrics, "cut_after_s", 0)
             ? known
             : nullptr;
}

void TrialCache::record_history(const Evaluation& winner, const History& history) {
  JournalLine whole = line(key(winner.config) + "/history", winner);
  whole.history = history;
  journal_.append(whole);
}

}  // namespace tilewright
