#include "user/library_tuning.hpp"

#include <fmt/format.h>

#include "runtime/runtime.hpp"
#include "tuner/tuner.hpp"

namespace tilewright {
namespace {

std::vector<std::string> failures_of(const Outcome& outcome) {
  std::vector<std::string> failures;
  for (const Evaluation& one : outcome.evaluations) {
    if (!one.ok()) failures.push_back(fmt::format("{}: {}", format_values(one.config), one.reason));
  }
  return failures;
}

}  // namespace

Outcome tune_into_store(Context& context, const Operation& operation, Problem problem,
                        WorkerOptions worker, const TuneOptions& options,
                        const Progress& progress) {
  if (!(options.timeout > 0) || !(options.time_budget >= 0))
    throw InputError("the timeout must be above 0, and the time budget not below");
  const detail::Runtime& runtime = detail::Runtime::of(context);
  const DeviceInfo& device = runtime.device().info();
  problem.objective = runtime.objective();
  worker.timeout_seconds = options.timeout;
  SearchOptions search;
  if (options.max_evaluations > 0) search.max_evaluations = options.max_evaluations;
  if (options.time_budget > 0) search.seconds = options.time_budget;
  Outcome outcome = Tuner(device, {default_folder(device), std::move(worker), options.fresh})
                        .tune(operation, problem, {}, search, progress);

  outcome.throw_any_refusal();
  if (!outcome.best)
    throw Error(fmt::format("every configuration of {} failed, the first as {}", problem.op,
                            failures_of(outcome).at(0)));
  return outcome;
}

TuneResult result_of(const Outcome& outcome) {
  const Evaluation& best = *outcome.best;
  return {format_values(best.config), best.timing.median_ms, outcome.evaluations.size(),
          failures_of(outcome)};
}

}  // namespace tilewright
