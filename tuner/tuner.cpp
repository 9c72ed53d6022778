#include "tuner/tuner.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "device/arena.hpp"
#include "io/files.hpp"
#include "io/shared_file.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"
#include "tuner/final_round.hpp"
#include "tuner/search_loop.hpp"
#include "tuner/store_update.hpp"

namespace tilewright {

constexpr double most_configs_ahead = 1000;  // For each problem that is announced.

/// The tuning of one problem. Only its search is distributed: the rest runs on the leader's device.
class Tuner::Run {
 public:
  Run(Tuner& tuner, const Operation& operation, const Problem& problem, const SearchOptions& search,
      const Progress& progress)
      : tuner_(tuner),
        operation_(operation),
        limited_(tuner.limited(problem)),
        search_(search),
        progress_(progress),
        cache_(tuner.cache_for(operation, problem, limited_)),
        outcome_{.problem = problem,
                 .cache = tuner.options_.worker.cache,
                 .reference = operation.reference()} {}

  Outcome tune(const Selection& selection) {
    const std::unique_ptr<Domain> domain =
        domain_of(operation_, limited_, tuner_.device_, selection);
    outcome_.space_size = domain->size();
    outcome_.counted = domain->counted();
    outcome_.strategy = search_.strategy_for(*domain);
    try {
      SearchLoop({operation_, limited_, tuner_.device_, [this] { return wall_.seconds(); }},
                 search_, tuner_.scheduler_, cache_, outcome_)
          .run(*domain, progress_, [this] { return FinalRound::expected_seconds(outcome_); });
      hold_the_final();
    } catch (const LoadFailure& load) {
      refuse(load.failure);
    }
    update_store(tuner_.options_.folder, tuner_.device_, [&](std::vector<Entry>& entries) {
      outcome_.unbeaten = StoreUpdate(operation_, limited_, tuner_.device_, outcome_)
                              .update(entries, tuner_.journal_);
    });
    return outcome_;
  }

 private:
  double seconds_left() const { return search_.seconds.value_or(INFINITY) - wall_.seconds(); }

  void hold_the_final() {
    Scheduler& scheduler = tuner_.scheduler_;
    const double began = wall_.seconds();
    const auto pause_compilers = [&] {
      scheduler.builds.keep_quiet({scheduler.trials.host_of(scheduler.trials.leader())});
    };
    FinalRound(
        operation_, limited_, tuner_.local_.worker(), cache_, outcome_,
        [this] { return seconds_left(); }, pause_compilers)
        .run();
    pause_compilers();
    trace_winner();
    scheduler.builds.keep_quiet({});
    outcome_.history.final_seconds = wall_.seconds() - began;
    // A run that only reread the journal must not replace the history of the one that searched.
    if (outcome_.best && (outcome_.reused < outcome_.evaluations.size() ||
                          !cache_.has_history(outcome_.best->config)))
      cache_.record_history(*outcome_.best, outcome_.history);
  }

  /// The worker could not load the problem, or make its reference.
  void refuse(const Failure& failure) {
    const Problem& problem = outcome_.problem;
    if (failure.kind == Failure::Kind::out_of_memory) {
      const bool could_stream =
          !problem.streamed() && tuner_.device_.is_gpu() && !problem.is_users();
      throw OutOfMemory(fmt::format("{} does not fit ({}): use a smaller --shape{}",
                                    to_string(problem), failure.message,
                                    could_stream ? ", or --data pinned" : ""));
    }
    if (!problem.is_users()) failure.rethrow();
    outcome_.refusal = {failure.message, Refusal::Cause::failure};
    if (failure.kind == Failure::Kind::input) outcome_.refusal->cause = Refusal::Cause::bad_input;
    if (failure.kind == Failure::Kind::vacuous_check)
      outcome_.refusal->cause = Refusal::Cause::unsound_check;
  }

  /// Records the winner's timeline. Only the report needs it, so a failure is not an error.
  void trace_winner() {
    if (!outcome_.best || !limited_.streamed()) return;
    const Config& config = outcome_.best->config;
    const std::string own_key = cache_.key(config) + "/traced";
    const Evaluation* const known = cache_.find(own_key);
    if (known != nullptr && known->status == Status::traced) return;
    cache_.record(own_key, tuner_.local_.worker()
                               .run({Action::trace, limited_, {Trial::of(operation_, config)}})
                               .evaluations.at(0));
  }

  Stopwatch wall_;
  Tuner& tuner_;
  const Operation& operation_;
  Problem limited_;
  SearchOptions search_;
  const Progress& progress_;
  TrialCache cache_;
  Outcome outcome_;
};

void require_measurable(const Problem& problem, const DeviceInfo& device) {
  if (problem.objective == Objective::time || energy_counter(device)) return;
  throw InputError(
      fmt::format("{} has no energy counter that NVML can read: tune it for time", device.name));
}

Tuner::Tuner(DeviceInfo device, TunerOptions options)
    : device_(std::move(device)),
      options_(std::move(options)),
      journal_(options_.folder),
      local_(options_.worker, device_, options_.group.ranks.at(0).rank),
      mpi_(options_.group.ranks.size() > 1
               ? std::make_unique<MpiRunner>(*options_.group.communicator, local_)
               : nullptr),
      scheduler_(mpi_ ? static_cast<Runner&>(*mpi_) : local_, options_.group.ranks,
                 options_.compilers) {
  // An unusable store must fail now, and not after all the measuring.
  const Descriptor lock = lock_folder(options_.folder);
  load_own_store(options_.folder, device_);
  require_shared_file_writable(options_.folder / "best.json");
}

// Asking for the free memory starts CUDA in the worker and delays the first builds. So it is
// skipped for a user's code on resident data, which has no limit.
Problem Tuner::limited(const Problem& problem) {
  if (problem.is_users() && !problem.streamed()) return problem;
  if (!free_bytes_) free_bytes_ = local_.worker().require({Action::free_bytes}).free_bytes;
  return problem.limited_by_default(default_memory_limit(*free_bytes_));
}

TrialCache Tuner::cache_for(const Operation& operation, const Problem& problem,
                            const Problem& limited) {
  return {journal_,
          operation,
          problem,
          limited,
          device_,
          {options_.worker, options_.fresh,
           mpi_ ? std::optional(scheduler_.trials.leader()) : std::nullopt}};
}

Outcome Tuner::tune(const Operation& operation, const Problem& problem, const Selection& selection,
                    const SearchOptions& search, const Progress& progress) {
  require_measurable(problem, device_);
  return Run(*this, operation, problem, search, progress).tune(selection);
}

void Tuner::expect(const Operation& operation, const Problem& problem, const Selection& selection,
                   const SearchOptions& search) {
  const Problem whole = limited(problem);
  const std::unique_ptr<Domain> domain = domain_of(operation, whole, device_, selection);
  if (search.strategy_for(*domain) != Strategy::exhaustive) return;
  const TrialCache cache = cache_for(operation, problem, whole);
  const double count = std::min(static_cast<double>(search.planned(*domain)), most_configs_ahead);
  for (std::uint64_t i = 0; static_cast<double>(i) < count; ++i) {
    const Config config = domain->config(domain->at(i));
    const std::optional<std::string> id = operation.build_id(whole, config);
    if (!id || cache.recall(config, 0) != nullptr) continue;
    scheduler_.builds.submit_for_later({.action = Action::compile,
                                        .problem = whole,
                                        .trials = {Trial::of(operation, config)},
                                        .build_id = *id});
  }
}

}  // namespace tilewright
