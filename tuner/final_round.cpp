#include "tuner/final_round.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/hash.hpp"
#include "runtime/store/other_sizes.hpp"
#include "tuner/measure/finals.hpp"

namespace tilewright {

namespace {

constexpr int least_ragged_sizes = 3;
constexpr double seconds_always_granted = 0.3;  // For timing the finalists, whatever the budget.

/// Rough durations of the steps, in seconds. They follow the counts in evaluator.cpp and
/// finals.cpp.
struct Durations {
  explicit Durations(const Outcome& outcome) {
    const bool users = outcome.problem.is_users();
    // A trial is a check, a warm-up and at least three samples.
    const double trial = std::max(outcome.trial_seconds, 5 * outcome.best.value().cost_ms() / 1e3);
    if (outcome.is_program()) {  // Its trial is one run. The verifying run is the first of three.
      verify = outcome.trial_seconds > 0 ? outcome.trial_seconds : outcome.data_seconds;
      measure = 2 * verify;
      return;
    }
    verify = trial + (users ? 0.4 : 0.02 + outcome.data_seconds);
    measure = 2.5 * trial + (outcome.problem.objective == Objective::energy ? 0.8 : 0);
    // Each of the other sizes needs inputs and a reference, and the worker must end afterwards.
    other_sizes =
        users && outcome.reference != no_reference ? 0.3 + 4 * (outcome.data_seconds + trial) : 0;
  }

  double verify = 0;   ///< For each finalist.
  double measure = 0;  ///< For each finalist, and for the ceiling.
  double other_sizes = 0;
};

/// Host data may take gigabytes, and a small problem has the same partial tiles. So there only the
/// last size, which is beyond the tuned one, keeps its scale.
std::vector<Shape> other_sizes_of(const Problem& problem) {
  constexpr double most_elements = 1 << 24;
  std::vector<Shape> sizes = ragged_sizes(problem.shape);
  Shape small = problem.shape;
  while (problem.streamed() &&
         std::accumulate(small.begin(), small.end(), 1.0, std::multiplies()) > most_elements)
    *std::ranges::max_element(small) /= 2;
  if (small == problem.shape) return sizes;
  const Shape beyond = sizes.back();
  sizes = ragged_sizes(small);
  sizes.back() = beyond;
  return sizes;
}

}  // namespace

double FinalRound::expected_seconds(const Outcome& outcome) {
  const Durations steps(outcome);
  const auto finalists =
      static_cast<double>(choose_finalists(outcome.evaluations, outcome.problem.objective).size());
  return finalists * (steps.verify + steps.measure) + (outcome.is_program() ? 0 : steps.measure) +
         steps.other_sizes;
}

void FinalRound::run() {
  if (default_is_outvoted()) return outcome_.best.reset();
  for (bool settled = false; !settled;) {
    std::vector<Evaluation> leaders = choose_finalists(outcome_.evaluations, limited_.objective);
    outcome_.finalists.clear();
    outcome_.best.reset();
    if (leaders.empty()) return;
    outcome_.best = leaders[0];
    outcome_.timed_anew = cache_.is_new(leaders[0].config);
    const Durations steps(outcome_);
    while (leaders.size() > 1 &&
           static_cast<double>(leaders.size()) * (steps.verify + steps.measure) > spare_seconds())
      leaders.pop_back();
    settled = verify(leaders) && measure(leaders);
  }
  // The worker knows the time of a program's baseline, even if the budget allowed no final.
  if (outcome_.is_program() && outcome_.ceiling.time_ms == 0)
    outcome_.ceiling = worker_.run({Action::ceiling_ms, limited_}).ceiling.value_or(Ceiling());
  // Only a user's kernel has launch dimensions and can be checked at other sizes.
  if (outcome_.reference != no_reference && operation_.dimensions(limited_, outcome_.best->config))
    check_other_sizes();
  if (operation_.is_vendor_library(outcome_.best->config)) find_best_native();
}

Evaluation& FinalRound::searched(const Config& config) {
  return *std::ranges::find(outcome_.evaluations, config, &Evaluation::config);
}

double FinalRound::spare_seconds() const {
  return std::max(seconds_always_granted, seconds_left_() - Durations(outcome_).other_sizes);
}

bool FinalRound::fits_the_budget(std::size_t finalists) const {
  return static_cast<double>(finalists) * Durations(outcome_).measure <= spare_seconds();
}

// Duplicates have the same code, so the same fault. They must not move up and get another chance.
void FinalRound::reject(const Evaluation& failure) {
  const std::string code_id = searched(failure.config).code_id;
  for (Evaluation& one : outcome_.evaluations) {
    if (one.config != failure.config && (code_id.empty() || one.code_id != code_id)) continue;
    Evaluation rejected = failure;
    rejected.config = one.config;
    rejected.code_id = code_id;
    rejected.duplicate = one.duplicate;
    if (outcome_.baseline && outcome_.baseline->config == one.config) outcome_.baseline = rejected;
    cache_.record_search(one = rejected);
  }
}

// Times the finalists interleaved. If one gives a wrong result, only its evaluation is returned. If
// the worker fails, each finalist is returned with that failure.
std::vector<Evaluation> FinalRound::compare(const std::vector<Evaluation>& finalists) {
  pause_compilers_();
  TrialRequest request = {Action::compare, limited_};
  request.seconds = std::min(request.seconds, spare_seconds());
  for (const Evaluation& one : finalists) request.trials.push_back(trial(one.config));
  TrialResult result = worker_.run(request);
  if (result.evaluations.at(0).ok()) outcome_.ceiling = result.ceiling.value();
  for (Evaluation& one : result.evaluations) one.keep_build_of(searched(one.config));
  return result.evaluations;
}

// Agreeing with the default shows nothing if the default is the one that is wrong.
bool FinalRound::default_is_outvoted() {
  if (outcome_.reference != default_as_reference) return false;
  const std::size_t with_the_default =
      std::max<std::size_t>(1, std::ranges::count_if(outcome_.evaluations, &Evaluation::ok));
  std::vector<Trial> against;
  for (const Evaluation& one : outcome_.evaluations) {
    if (one.status == Status::incorrect) against.push_back(trial(one.config));
  }
  if (against.size() <= with_the_default) return false;
  const std::vector<Config> group = worker_
                                        .require({.action = Action::largest_dissent,
                                                  .problem = limited_,
                                                  .trials = against,
                                                  .quorum = static_cast<int>(with_the_default) + 1})
                                        .dissenters;
  if (group.size() <= with_the_default) return false;
  outcome_.refusal = {
      fmt::format(
          "more configurations of {} agree with each other than with the default ({}), which is "
          "the reference: {} and {} are among them, and in the first {}. {}",
          limited_.op, format_values(operation_.record().value().default_config),
          format_values(group[0]), format_values(group[1]), searched(group[0]).reason,
          operation_.dimensions(limited_, group[0])
              ? "Fix the kernel, or give another Default, or ReferenceArguments"
              : "Fix the code, or give another default, or a reference"),
      Refusal::Cause::unsound_check};
  return true;
}

bool FinalRound::verify(const std::vector<Evaluation>& leaders) {
  bool all_passed = true;
  for (const Evaluation& leader : leaders) {
    const std::string key = cache_.key(leader.config) + "/verified";
    if (verified_.contains(leader.config) || cache_.find(key) != nullptr) continue;
    const TrialRequest request = {Action::verify, limited_, {trial(leader.config)}};
    Evaluation result = worker_.run(request).evaluations.at(0);
    if (result.interrupted()) result = worker_.run(request).evaluations.at(0);
    if (result.status == Status::verified) {
      verified_.insert(leader.config);
      cache_.record(key, result);
    } else {
      // A time-out has a journal key of its own, so it would not replace the search's result.
      if (result.status == Status::timed_out) result.status = Status::failed;
      reject(result);
      all_passed = false;
    }
  }
  return all_passed;
}

bool FinalRound::measure(const std::vector<Evaluation>& leaders) {
  Hash finalists;  // A final result is reused only with the same finalists, from the same search.
  for (const Evaluation& leader : leaders)
    finalists.add(cache_.key(leader.config)).add(format_value(leader.cost_ms()));
  const auto final_key = [&](const Config& config) {
    return cache_.key(config) + "/final/" + finalists.hex();
  };

  std::vector<Evaluation> results;
  for (const Evaluation& leader : leaders) {
    const Evaluation* const known = cache_.find(final_key(leader.config));
    if (known != nullptr && !(known->conditions && known->conditions->disturbed()))
      results.push_back(*known);
  }
  const bool is_known = results.size() == leaders.size();
  if (!is_known) {
    if (!fits_the_budget(leaders.size())) return outcome_.timed_anew || time_the_winner_again();
    results = compare(leaders);
    if (!results[0].ok()) return time_each_alone(results);
    for (const Evaluation& one : results) cache_.record_final(final_key(one.config), one);
  }
  outcome_.finalists = results;
  outcome_.best = choose_winner(results, limited_.objective);
  outcome_.timed_anew = !is_known;
  return !is_known || time_the_winner_again();
}

// The interleaved timing failed, and a kernel that faults now and then must not win. So each
// finalist is timed by itself. If none fails, those times count, or the search's time for one that
// was interrupted.
bool FinalRound::time_each_alone(std::vector<Evaluation> results) {
  std::set<Config> timed;
  bool all_passed = true;
  for (Evaluation& one : results) {
    if (results.size() > 1) one = compare({one}).at(0);
    if (one.ok()) timed.insert(one.config);
    if (one.interrupted()) one = searched(one.config);
    if (!one.ok()) reject(one);
    all_passed = all_passed && one.ok();
  }
  if (!all_passed) return false;
  outcome_.finalists = results;
  outcome_.best = choose_winner(results, limited_.objective);
  outcome_.timed_anew =
      timed.contains(outcome_.best->config) || cache_.is_new(outcome_.best->config);
  return true;
}

// Journalled times may choose the winner, but the stored time must come from this run, because
// `compare` looks for regressions in it.
bool FinalRound::time_the_winner_again() {
  if (!fits_the_budget(1)) return true;
  Evaluation& best = *outcome_.best;
  const Evaluation again = compare({best}).at(0);
  if (again.interrupted()) return true;
  if (!again.ok()) {
    reject(again);
    return false;
  }
  best.timing = again.timing;
  best.conditions = again.conditions;
  best.metrics = again.metrics;
  best.kernels = again.kernels;
  outcome_.timed_anew = true;
  return true;
}

void FinalRound::check_other_sizes() {
  const Evaluation& best = *outcome_.best;
  const auto check_at = [&](const char* name, const std::vector<Shape>& sizes, int least) {
    const std::string key = cache_.key(best.config) + name;
    if (const Evaluation* const known = cache_.find(key)) return *known;
    Evaluation result = worker_
                            .run({.action = Action::check_at,
                                  .problem = limited_,
                                  .trials = {trial(best.config)},
                                  .sizes = sizes,
                                  .quorum = least,
                                  .seconds = 50 * best.cost_ms() / 1e3})
                            .evaluations.at(0);
    if (!result.interrupted()) cache_.record(key, result);
    return result;
  };
  outcome_.at_ragged_sizes = check_at("/ragged", other_sizes_of(limited_), least_ragged_sizes);
  if (outcome_.at_ragged_sizes->status == Status::verified) return;
  // The kernel may mishandle partial tiles, or any size beyond a fixed grid or array. Twice the
  // tuned size tells the two apart.
  outcome_.fails_at_twice_the_size =
      check_at("/twice/ragged", {twice(limited_.shape)}, 0).rejected();
}

// The best native configuration runs when a caller excludes other libraries' kernels, so it is
// verified like a winner.
void FinalRound::find_best_native() {
  std::vector<Evaluation> ours = outcome_.evaluations;
  std::erase_if(ours, [&](const Evaluation& one) {
    return !one.ok() || operation_.is_vendor_library(one.config);
  });
  std::ranges::stable_sort(ours, {},
                           [&](const Evaluation& one) { return one.cost(limited_.objective); });
  const auto first =
      std::ranges::find_if(ours, [&](const Evaluation& one) { return verify({one}); });
  if (first != ours.end()) outcome_.best_native = *first;
}

}  // namespace tilewright
