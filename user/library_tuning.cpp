#include "user/library_tuning.hpp"

#include <fmt/format.h>

#include "runtime/runtime.hpp"
#include "tuner/tuner.hpp"

namespace tilewright {

TuneResult tune_from_library(Context& context, const Operation& operation, Problem problem,
                             WorkerOptions worker, const TuneOptions& options) {
  if (!(options.timeout > 0) || !(options.time_budget >= 0))
    throw InputError("the timeout must be above 0, and the time budget not below");
  const detail::Runtime& runtime = detail::Runtime::of(context);
  const DeviceInfo& device = runtime.device().info();
  problem.objective = runtime.objective();
  worker.timeout_seconds = options.timeout;
  SearchOptions search;
  if (options.max_evaluations > 0) search.max_evaluations = options.max_evaluations;
  if (options.time_budget > 0) search.seconds = options.time_budget;
  const Outcome outcome = Tuner(device, {default_folder(device), std::move(worker)})
                              .tune(operation, problem, {}, search, [](const Outcome&) {});

  outcome.throw_any_refusal();
  std::vector<std::string> failures;
  for (const Evaluation& one : outcome.evaluations) {
    if (!one.ok()) failures.push_back(fmt::format("{}: {}", format_values(one.config), one.reason));
  }
  if (!outcome.best)
    throw Error(fmt::format("every configuration of {} failed, the first as {}", problem.op,
                            failures.at(0)));
  const Evaluation& best = *outcome.best;
  return {format_values(best.config), best.timing.median_ms, outcome.evaluations.size(), failures};
}

}  // namespace tilewright
