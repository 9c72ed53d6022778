#include "cli/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/default_sweep.hpp"
#include "device/arena.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"
#include "tuner/worker/program.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

WorkerOptions worker_options(const SweepFlags& flags, const ProblemFlags& problem,
                             const DeviceInfo& device) {
  WorkerOptions worker = {.command = problem.worker_words()};
  worker.command.insert(worker.command.begin(),
                        {find_worker_program(), fmt::format("--capability={}", device.capability)});
  worker.cache = parse_cache(flags.cache.value_or("cold"));
  if (problem.user_kernel() != nullptr) worker.timeout_seconds = 60;
  if (problem.names_program()) {
    if (flags.cache) throw InputError("the cache is as the program leaves it: leave out --cache");
    if (objective_of(flags.objective) != Objective::time)
      throw InputError("a program is tuned for its kernels' time: leave out --objective");
    worker.cache = Cache::as_left;
  }
  if (flags.timeout) worker.timeout_seconds = parse_seconds(*flags.timeout);
  return worker;
}

std::vector<SweepTask> tasks_of(const SweepFlags& flags, const DeviceInfo& device, bool dry_run) {
  const Selection selection = flags.selection.selection();
  const SearchOptions asked = flags.search_options();
  const Operations built_in = operations();
  std::vector<SweepTask> tasks;
  for (const ProblemFlags& part : flags.problem.by_operation()) {
    const auto owner = std::make_shared<ProblemFlags>(part);  // It owns a user's operation.
    const WorkerOptions worker = worker_options(flags, *owner, device);
    for (Problem problem : flags.sweeps_by_default() ? default_sweep(survey(device, worker))
                                                     : owner->problems(device, selection)) {
      problem.objective = objective_of(flags.objective);
      const Operation& operation =
          owner->op ? owner->operation(device) : find_operation(built_in, problem.op);
      const std::unique_ptr<Domain> domain =
          domain_of(operation, problem.limited_by_default(default_memory_limit(device.total_bytes)),
                    device, selection);
      const UserKernel* const kernel = owner->user_kernel();
      SearchOptions search =
          kernel != nullptr ? kernel->file().with_its_budget(asked, domain->size()) : asked;
      // The first value of each `--set` is no better a guess than the others.
      if (owner->names_program()) search.has_default = false;
      tasks.push_back({{owner, &operation},
                       selection,
                       search,
                       worker,
                       {.problem = problem,
                        .space_size = domain->size(),
                        .counted = domain->counted(),
                        .planned = search.planned(*domain),
                        .strategy = search.strategy}});
      if (dry_run && kernel != nullptr) kernel->require_valid(device);
      if (dry_run) continue;
      operation.require_runnable(device);
      search.strategy_for(*domain);  // It throws if the search could never end.
    }
  }
  for (SweepTask& task : tasks) {
    if (asked.seconds) task.search.seconds = *asked.seconds / static_cast<double>(tasks.size());
  }
  return tasks;
}

/// `best.json` has one entry for a problem, so the other winner would be lost.
void require_one_cache(const SweepTask& task, const std::vector<SweepTask>& earlier) {
  for (const SweepTask& other : earlier) {
    if (other.worker.cache == task.worker.cache || other.outcome.problem != task.outcome.problem)
      continue;
    throw InputError(to_string(task.outcome.problem) +
                     " is timed both cold and warm: give each a sweep and an --out of its own");
  }
}

}  // namespace

void SweepFlags::add_to(Command& command) {
  problem.add_to(command);
  selection.add_to(command);
  command.add(
      {{"--strategy", &strategy, "auto (the default), exhaustive, random or guided"},
       {"--max-evals", &max_evaluations, "The most configurations to evaluate for a problem"},
       {"--time-budget", &time_budget, "End after about this long, such as 60s"},
       {"--seed", &seed, "For random and guided search. Default: 0"},
       {"--timeout", &timeout,
        "Give one configuration up after this long. Default: 10m, or 1m for a T1 file"},
       {"--cache", &cache, "Time with a cold L2 (the default), or a warm one: cold or warm"},
       {"--objective", &objective, "What to minimise: time (the default) or energy"},
       problem.unchecked_option()});
}

SearchOptions SweepFlags::search_options() const {
  SearchOptions search = {.strategy = parse_strategy(strategy.value_or("auto")),
                          .seed = static_cast<std::uint64_t>(parse_integer(seed.value_or("0"))),
                          .may_rank = !sweeps_by_default()};
  if (time_budget) search.seconds = parse_seconds(*time_budget);
  if (max_evaluations) {
    const std::int64_t count = parse_integer(*max_evaluations);
    if (count < 1) throw InputError(fmt::format("--max-evals is {}: give 1 or more", count));
    search.max_evaluations = count;
  }
  return search;
}

std::vector<SweepTask> plan_sweep(const std::vector<SweepFlags>& entries, const DeviceInfo& device,
                                  bool dry_run) {
  std::vector<SweepTask> tasks;
  for (const SweepFlags& entry : entries) {
    try {
      for (SweepTask& task : tasks_of(entry, device, dry_run)) {
        require_one_cache(task, tasks);
        tasks.push_back(std::move(task));
      }
    } catch (const InputError& error) {
      throw InputError(entry.origin + error.what());
    }
  }
  return tasks;
}

std::vector<Outcome> outcomes_of(const std::vector<SweepTask>& tasks) {
  std::vector<Outcome> outcomes(tasks.size());
  std::ranges::transform(tasks, outcomes.begin(), &SweepTask::outcome);
  return outcomes;
}

}  // namespace tilewright
