#include "tuner/tuner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "device/arena.hpp"
#include "io/files.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"
#include "tuner/lookup.hpp"

namespace tilewright {
namespace {

constexpr double hopeless_factor = 2;
constexpr std::size_t compilations_per_core = 4;
constexpr double long_problem_ms = 500;
constexpr std::size_t shortlist_size = 3;

double hopeless_ms(const Outcome& outcome) {
  return outcome.best ? hopeless_factor * outcome.best->timing.median_ms
                      : StoppingRule().hopeless_ms;
}

void add(Outcome& outcome, const Evaluation& evaluation) {
  outcome.evaluations.push_back(evaluation);
  if (!evaluation.ok()) return;
  if (!outcome.best || evaluation.timing.median_ms < outcome.best->timing.median_ms) {
    outcome.best = evaluation;
  }
}

}  // namespace

Tuner::Tuner(DeviceInfo device, TunerOptions options)
    : device_(std::move(device)),
      options_(std::move(options)),
      journal_(options_.folder),
      compilers_(options_.worker, device_),
      worker_(options_.worker, device_) {
  // Better to hear now than after the measuring that the winners cannot be stored.
  const Descriptor lock = lock_folder(options_.folder);
  load_own_store(options_.folder, device_);
}

Problem Tuner::limited(const Problem& problem) {
  if (!free_bytes_) free_bytes_ = worker_.free_bytes();
  return problem.limited_by_default(default_memory_limit(*free_bytes_));
}

Ceiling Tuner::measure_ceiling(const Operation& operation, const Problem& problem) {
  try {
    return {operation.ceiling_name(problem, device_), worker_.ceiling_ms(limited(problem))};
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(fmt::format(
        "{} does not fit ({}): use a smaller --shape{}", to_string(problem), error.what(),
        problem.streamed() || !device_.is_gpu() ? "" : ", or --data pinned"));
  }
}

Outcome Tuner::tune(const Operation& operation, const Problem& problem, const Selection& selection,
                    const SearchOptions& search, const Progress& progress) {
  const Stopwatch wall;
  const std::vector<Config> space = candidates(operation, limited(problem), device_, selection);
  Outcome outcome = {.problem = problem,
                     .space_size = space.size(),
                     .planned = shortlist_size,
                     .ceiling = measure_ceiling(operation, problem)};
  std::vector<Config> order;
  if (search.strategy == Strategy::automatic && search.may_rank) {
    order = shortlist(operation, problem, space, [&] {
      progress(outcome);
      return !search.seconds || wall.seconds() < *search.seconds / 2;
    });
  }
  outcome.ranked = !order.empty();
  order = outcome.ranked ? search_order(order, {Strategy::exhaustive, search.max_evaluations})
                         : search_order(space, search);
  outcome.planned = order.size();

  std::vector<Evaluation> compiled;
  for (auto next = order.begin(); next != order.end(); ++next) {
    if (const Evaluation* known = recall(operation, outcome, *next)) {
      ++outcome.reused;
      add(outcome, *known);
    } else {
      if (next != order.begin() && search.seconds && wall.seconds() >= *search.seconds) break;
      // Compiling and timing take turns, so that busy cores disturb no measurement.
      if (std::ranges::count(compiled, *next, &Evaluation::config) == 0) {
        const auto batch =
            std::min<std::size_t>(compilations_per_core * compilers_.size(), order.end() - next);
        compiled = compilers_.compile(operation, limited(problem), {next, next + batch});
      }
      add(outcome,
          measure(operation, outcome, *std::ranges::find(compiled, *next, &Evaluation::config)));
    }
    progress(outcome);
  }
  store(operation, outcome);
  return outcome;
}

std::vector<Config> Tuner::shortlist(const Operation& operation, const Problem& problem,
                                     const std::vector<Config>& space,
                                     const std::function<bool()>& go_on) {
  if (!problem.streamed() || space.size() <= shortlist_size) return {};
  const double default_ms = predict_ms(operation, problem, space.front());
  if (default_ms < long_problem_ms || std::isinf(default_ms)) return {};

  compilers_.compile(operation, limited(problem), space);
  std::multimap<double, Config> ranking = {{default_ms, space.front()}};
  for (auto next = space.begin() + 1; next != space.end() && go_on(); ++next) {
    ranking.emplace(predict_ms(operation, problem, *next), *next);
  }
  std::vector<Config> best;
  for (auto next = ranking.begin(); next != ranking.end() && best.size() < shortlist_size; ++next)
    best.push_back(next->second);
  return best;
}

// A prediction is journalled too, so that a run which resumes arrives at the same shortlist.
double Tuner::predict_ms(const Operation& operation, const Problem& problem, const Config& config) {
  const std::string own_key = key(operation, problem, config, Status::predicted);
  const Evaluation* known = options_.fresh ? nullptr : journal_.find(own_key);
  if (known == nullptr || known->status != Status::predicted) {
    journal_.append(own_key, problem, worker_.predict(limited(problem), config));
    known = journal_.find(own_key);
  }
  return known->status == Status::predicted ? known->timing.median_ms : INFINITY;
}

std::string Tuner::key(const Operation& operation, const Problem& problem, const Config& config,
                       Status status) const {
  const std::string usual = journal_key(operation, problem, config, device_);
  if (status == Status::predicted) return usual + "/predicted";
  // What ran out of one time-out may finish within another.
  return status == Status::timed_out ? fmt::format("{}/{}s", usual, options_.worker.timeout_seconds)
                                     : usual;
}

const Evaluation* Tuner::recall(const Operation& operation, const Outcome& outcome,
                                const Config& config) const {
  if (options_.fresh) return nullptr;
  const Evaluation* known = journal_.find(key(operation, outcome.problem, config, Status::ok));
  if (known == nullptr)
    known = journal_.find(key(operation, outcome.problem, config, Status::timed_out));
  // A lack of memory or a kill says more of that moment than of the configuration. And one sample
  // was enough only beside a far faster rival, which this search may not have.
  if (known == nullptr || known->status == Status::out_of_memory || known->status == Status::killed)
    return nullptr;
  if (known->dropped_early() && known->timing.median_ms <= hopeless_ms(outcome)) return nullptr;
  return known;
}

Evaluation Tuner::measure(const Operation& operation, const Outcome& outcome,
                          const Evaluation& compiled) {
  const Problem& problem = outcome.problem;
  Evaluation result = compiled;
  if (compiled.ok()) {
    result = worker_.evaluate(limited(problem), compiled.config, hopeless_ms(outcome));
    result.registers = compiled.registers;
    result.spill_bytes = compiled.spill_bytes;
  }
  journal_.append(key(operation, problem, result.config, result.status), problem, result);
  return result;
}

void Tuner::store(const Operation& operation, Outcome& outcome) {
  if (!outcome.best) return;
  const Evaluation& best = *outcome.best;
  const Entry entry = {.problem = outcome.problem,
                       .config = best.config,
                       .timing = best.timing,
                       .peak_bytes = best.peak_bytes,
                       .ceiling = outcome.ceiling,
                       .source_hash = operation.source_hash(best.config),
                       .toolchain = device_.toolchain()};
  // A narrow search must not push out the winner of a wide one, unless it has timed that too.
  const Entry standing = merge_into_store(options_.folder, device_, entry, [&](const Entry& old) {
    return admitted(operation.spaces(limited(outcome.problem), device_), old.config) &&
           !is_stale(old, operation, device_) &&
           std::ranges::count(outcome.evaluations, old.config, &Evaluation::config) == 0;
  });
  if (standing.config != entry.config) outcome.unbeaten = standing;
}

}  // namespace tilewright
