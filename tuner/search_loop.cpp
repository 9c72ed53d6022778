#include "tuner/search_loop.hpp"

#include <algorithm>
#include <cmath>

#include "io/stopwatch.hpp"
#include "tuner/shortlist.hpp"

namespace tilewright {
namespace {

// A configuration is pruned if its first run takes this many times as long as the best. A slower
// one may draw less power, so there is more room where energy counts.
constexpr double prune_factor = 2;
constexpr double prune_factor_for_energy = 4;

// A build is a straggler after this many times what the model expects, and at least that long.
constexpr double straggler_factor = 4;
constexpr double least_straggler_seconds = 5;

constexpr double most_pending_per_compiler = 4;
constexpr double least_generations = 5;
constexpr double tick_seconds = 0.25;  // The longest wait, so that progress is shown meanwhile.

}  // namespace

SearchLoop::SearchLoop(const TrialPipeline::Setting& setting, SearchOptions search,
                       Scheduler& scheduler, TrialCache& cache, Outcome& outcome)
    : clock_(setting.clock),
      search_(std::move(search)),
      scheduler_(scheduler),
      cache_(cache),
      outcome_(outcome),
      pipeline_(setting, scheduler, outcome.history) {}

void SearchLoop::run(const Domain& domain, const Progress& progress,
                     const std::function<double()>& reserve) {
  progress_ = progress;
  reserve_ = reserve;
  default_ = domain.config(domain.at(0));
  try {
    const std::vector<Config> few =
        shortlist(domain, search_, pipeline_, cache_, [&] { progress(outcome_); });
    outcome_.ranked = !few.empty();
    if (outcome_.ranked) search_.strategy = Strategy::exhaustive;
    outcome_.ranked ? search(*listed_domain(few)) : search(domain);
  } catch (const LoadFailure&) {
    pipeline_.cancel();
    outcome_.evaluations.clear();
    outcome_.reused = 0;
    outcome_.best = outcome_.baseline = std::nullopt;
    scheduler_.trials.end_search();
    throw;
  }
  outcome_.excluded_ranks = scheduler_.trials.end_search();
  std::ranges::sort(outcome_.evaluations, {},
                    [&](const Evaluation& one) { return order_.at(one.config); });
  History& history = outcome_.history;
  history.waiting_seconds =
      std::max(0.0, clock_() - history.setup_seconds - history.measuring_seconds);
}

void SearchLoop::search(const Domain& domain) {
  outcome_.planned = search_.planned(domain);
  search_.first_points = cache_.known_points(domain);
  // A resumed search prunes against the journal's best result from the start. Otherwise it would
  // measure pruned configurations again until it reached that result.
  if (!search_.first_points.empty())
    prune_against(*cache_.recall(domain.config(search_.first_points[0]), 0));
  strategy_ = make_search(domain, search_);
  while (true) {
    pipeline_.feed_devices();
    while (may_propose()) {
      propose(domain);
      pipeline_.feed_devices();
    }
    const bool all_done =
        pending_.empty() && (closed_ || outcome_.evaluations.size() >= outcome_.planned);
    if (pipeline_.loaded() && (all_done || out_of_time())) break;
    advance(tick_seconds);
    abandon_stragglers();
  }

  // Killing a trial costs the final round a new worker, so those that run get time to end.
  pipeline_.drain();
  const double at_the_latest = deadline() + outcome_.history.setup_seconds / 2;
  while (pipeline_.pending() > 0 && clock_() < at_the_latest) advance(at_the_latest - clock_());
  for (const auto& [cut, rank, seconds] : pipeline_.cancel()) {
    // Most trials just happened to be running at the deadline. One that used much of the budget is
    // journalled, so that the next run does not repeat it.
    if (cut.status == Status::killed && seconds > search_.seconds.value_or(INFINITY) / 4)
      accept(cache_.record_cut(cut.config, seconds));
  }
  strategy_.reset();  // It must not outlive the domain.
}

double SearchLoop::deadline() const {
  const double budget = search_.seconds.value_or(INFINITY);
  return budget - std::min(reserved_seconds_, budget / 2);
}

// However short the budget, the first configuration is evaluated.
bool SearchLoop::out_of_time() const {
  return has_first_result_ && clock_() + pipeline_.mean_trial_seconds() >= deadline();
}

bool SearchLoop::may_propose() const {
  const std::size_t proposed = outcome_.evaluations.size() + pending_.size();
  if (closed_ || proposed >= outcome_.planned || !pipeline_.has_room()) return false;
  double depth = most_pending_per_compiler * static_cast<double>(scheduler_.builds.compilers());
  if (strategy_->learns()) {
    // The model cannot learn from pending trials, so only as many are pending as keep the devices
    // busy. A small budget of evaluations is also spread over several batches.
    depth = std::min(depth, pipeline_.useful_depth());
    if (search_.max_evaluations && proposed >= random_starts) {
      depth = std::min(depth, std::max(static_cast<double>(scheduler_.trials.devices()),
                                       static_cast<double>(outcome_.planned) / least_generations));
    }
  }
  return static_cast<double>(pending_.size()) < depth;
}

std::optional<Point> SearchLoop::next_point() {
  const Stopwatch thinking;
  std::optional<Point> point = patient_ ? std::nullopt : strategy_->next(deadline() - clock_());
  outcome_.history.model_seconds += thinking.seconds();
  if (point) return point;
  patient_ = true;
  if (abandoned_.empty()) return std::nullopt;
  point = abandoned_.front();
  abandoned_.pop_front();
  return point;
}

void SearchLoop::propose(const Domain& domain) {
  const std::optional<Point> point = next_point();
  closed_ = !point;
  if (closed_) return;
  const Config config = domain.config(*point);
  const Evaluation* known = cache_.recall(config, pipeline_.prune_above_ms);
  if (known == nullptr && !order_.empty()) known = cache_.recall_cut(config, deadline() - clock_());
  closed_ = known == nullptr && !order_.empty() && clock_() >= deadline();
  if (closed_) return;
  order_.emplace(config, order_.size());
  pending_[config] = *point;
  if (known == nullptr) return pipeline_.submit(config, Action::evaluate);
  ++outcome_.reused;
  pipeline_.remember(*known);
  accept(*known);
}

void SearchLoop::advance(double seconds) {
  const std::vector<TrialPipeline::Finished> finished = pipeline_.advance(seconds);
  if (const std::optional<TrialResult>& load = pipeline_.loaded()) {
    outcome_.data_seconds = load->data_seconds;
    outcome_.ceiling = load->ceiling.value_or(Ceiling());  // Only a program has one so early.
  }
  for (const auto& [evaluation, rank, trial_seconds] : finished) {
    cache_.record_search(evaluation, rank);
    if (rank) ++outcome_.measured_by[*rank];
    const Objective objective = outcome_.problem.objective;
    if (rank && (!outcome_.best || evaluation.cost(objective) < outcome_.best->cost(objective)))
      outcome_.trial_seconds = trial_seconds;
    accept(evaluation);
  }
  if (finished.empty()) progress_(outcome_);
}

void SearchLoop::abandon_stragglers() {
  if (patient_) return;
  for (const auto& [config, age] : pipeline_.build_ages()) {
    if (age < least_straggler_seconds || (search_.has_default && config == default_)) continue;
    const std::optional<double> expected = strategy_->expected_build_seconds(pending_.at(config));
    if (!expected || age < straggler_factor * *expected) continue;
    strategy_->tell_build(pending_.at(config), age);
    has_first_result_ = has_first_result_ || order_.at(config) == 0;
    for (const Config& one : pipeline_.abandon_build(config))
      abandoned_.push_back(pending_.extract(one).mapped());
    return;  // Other builds may have ended meanwhile.
  }
}

void SearchLoop::prune_against(const Evaluation& best) {
  if (!best.ok()) return;
  const bool by_time = outcome_.problem.objective == Objective::time;
  const double bound = best.cost_ms() * (by_time ? prune_factor : prune_factor_for_energy);
  pipeline_.prune_above_ms = by_time ? std::min(pipeline_.prune_above_ms, bound) : bound;
}

void SearchLoop::accept(const Evaluation& result) {
  const Objective objective = outcome_.problem.objective;
  const Point point = pending_.extract(result.config).mapped();
  has_first_result_ = has_first_result_ || order_.at(result.config) == 0;
  outcome_.evaluations.push_back(result);
  if (search_.has_default && result.config == default_) outcome_.baseline = result;
  if (result.ok() && (!outcome_.best || result.cost(objective) < outcome_.best->cost(objective))) {
    outcome_.best = result;
    outcome_.history.best_ms_by_second.emplace_back(clock_(), result.cost_ms());
    prune_against(result);
  }
  if (search_.seconds && result.ok() &&
      result.cost(objective) < 1.1 * outcome_.best->cost(objective))
    reserved_seconds_ = reserve_();
  strategy_->tell(point, result.cost(objective));
  if (result.status != Status::compile_failed) strategy_->tell_build(point, result.build_seconds);
  progress_(outcome_);
}

}  // namespace tilewright
