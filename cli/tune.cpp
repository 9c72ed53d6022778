#include <fmt/core.h>

#include <algorithm>

#include "cli/flags.hpp"
#include "cli/progress.hpp"
#include "cli/replay.hpp"
#include "cli/summary.hpp"
#include "cli/tune_output.hpp"
#include "device/arena.hpp"
#include "kernels/default_sweep.hpp"
#include "kernels/operations.hpp"
#include "kernels/user/operation.hpp"
#include "tilewright/error.hpp"
#include "tuner/json.hpp"

namespace tilewright {
namespace {

struct TuneFlags {
  CommonFlags common;
  ProblemFlags problem;
  SelectionFlags selection;
  Text strategy;
  Text max_evaluations;
  Text time_budget;
  Text seed;
  Text timeout;
  Text cache;
  Text out;
  Text replay;
  Text repeats;
  bool fresh = false;
  bool dry_run = false;

  bool sweeps_by_default() const { return !problem.op && !problem.given() && !selection.given(); }
};

SearchOptions search_options(const TuneFlags& flags) {
  SearchOptions search = {
      .strategy = parse_strategy(flags.strategy.value_or("auto")),
      .seed = static_cast<std::uint64_t>(parse_integer(flags.seed.value_or("0"))),
      .may_rank = !flags.sweeps_by_default()};
  if (flags.time_budget) search.seconds = parse_seconds(*flags.time_budget);
  if (flags.max_evaluations) {
    const std::int64_t count = parse_integer(*flags.max_evaluations);
    if (count < 1) throw InputError(fmt::format("--max-evals is {}: give 1 or more", count));
    search.max_evaluations = count;
  }
  return search;
}

WorkerOptions worker_options(const TuneFlags& flags, const DeviceInfo& device) {
  WorkerOptions worker = {.command = flags.problem.worker_words()};
  worker.command.insert(worker.command.begin(),
                        {std::filesystem::read_symlink("/proc/self/exe"), "worker",
                         fmt::format("--capability={}", device.capability)});
  worker.cache = parse_cache(flags.cache.value_or("cold"));
  if (flags.problem.user_kernel() != nullptr) worker.timeout_seconds = 60;
  if (flags.timeout) worker.timeout_seconds = parse_seconds(*flags.timeout);
  return worker;
}

/// Each problem with the size of its space. Any that cannot be tuned is refused here, before the
/// first is measured. A T1 file's own budget is added to `search`.
std::vector<Outcome> plan_sweep(const TuneFlags& flags, const Operations& known,
                                const DeviceInfo& device, SearchOptions& search) {
  const Selection selection = flags.selection.selection();
  std::vector<Outcome> outcomes;
  for (const Problem& problem : flags.sweeps_by_default()
                                    ? default_sweep(survey(device, worker_options(flags, device)))
                                    : flags.problem.problems(device, selection)) {
    const Operation& operation = find_operation(known, problem.op);
    const std::unique_ptr<Domain> domain =
        domain_of(operation, problem.limited_by_default(default_memory_limit(device.total_bytes)),
                  device, selection);
    if (const UserKernel* const kernel = flags.problem.user_kernel())
      search = kernel->file().with_its_budget(search, domain->size());
    outcomes.push_back({.problem = problem,
                        .space_size = domain->size(),
                        .counted = domain->counted(),
                        .planned = search.planned(*domain),
                        .strategy = search.strategy});
    if (flags.dry_run) continue;
    operation.require_runnable(device);
    search.strategy_for(*domain);
  }
  return outcomes;
}

void run_sweep(std::vector<Outcome>& outcomes, Tuner& tuner, const Operations& known,
               const Selection& selection, const SearchOptions& search) {
  SweepProgress display(outcomes);
  const Stopwatch wall;
  std::size_t problems_left = outcomes.size();
  for (Outcome& outcome : outcomes) {
    SearchOptions share = search;
    if (search.seconds) share.seconds = (*search.seconds - wall.seconds()) / problems_left--;
    outcome = tuner.tune(find_operation(known, outcome.problem.op), outcome.problem, selection,
                         share, [&](const Outcome& so_far) { display.evaluated(so_far); });
    display.finished(outcome);
  }
}

void tune(const TuneFlags& flags) {
  const Stopwatch wall;
  const Selection selection = flags.selection.selection();
  SearchOptions search = search_options(flags);
  if (flags.replay) {
    if (flags.selection.given())
      throw InputError(
          "--replay takes the recorded space whole: leave out --variant, --set and --streams");
    replay(*flags.replay, flags.problem, search, parse_integer(flags.repeats.value_or("1")),
           flags.common.json);
    return;
  }
  if (flags.repeats) throw InputError("--repeats is for --replay alone: leave it out");

  DeviceInfo device = flags.common.choose_device();
  if (flags.dry_run && !flags.common.device && !device.is_gpu() &&
      flags.problem.op == map_operation().name())
    device = assumed_gpu();
  const Operations known =
      flags.sweeps_by_default() ? operations() : Operations{&flags.problem.operation(device)};
  std::vector<Outcome> outcomes = plan_sweep(flags, known, device, search);
  if (flags.dry_run) {
    print_dry_run(outcomes, known, selection, device, flags.common);
    return;
  }

  const std::filesystem::path folder =
      flags.out ? std::filesystem::path(*flags.out) : default_folder(device);
  Tuner tuner(device, {folder, worker_options(flags, device), flags.fresh});
  fmt::print(stderr, "Tuning on {}\n", flags.common.device_line(device));
  run_sweep(outcomes, tuner, known, selection, search);

  if (flags.common.json) {
    fmt::print("{}", indented(json_of(outcomes, device)));
  } else {
    fmt::print("\nDevice: {}\n\n", flags.common.device_line(device));
    print_summary(outcomes, known, device);
    const Json sums = counts(outcomes);
    fmt::print("\n{} evaluations in {:.1f} s: {} reused from the journal, {} failed. Results: {}\n",
               sums["evaluations"].get<int>(), wall.seconds(), sums["reused"].get<int>(),
               sums["failed"].get<int>(), (folder / "best.json").string());
  }
  for (const Outcome& outcome : outcomes) {
    if (outcome.best) continue;
    throw Error(fmt::format(
        "every configuration of {} failed: the reasons are in {}, and --fresh tries again",
        to_string(outcome.problem), (folder / "journal.jsonl").string()));
  }
}

}  // namespace

Command tune_command() {
  const auto flags = std::make_shared<TuneFlags>();
  Command command = {
      "tune",
      "Search for the fastest correct configuration. With no operation, run the default sweep",
      {{"--strategy", &flags->strategy, "auto (the default), exhaustive, random or guided"},
       {"--max-evals", &flags->max_evaluations,
        "The most configurations to evaluate for a problem"},
       {"--time-budget", &flags->time_budget, "Stop searching after this long, such as 60s"},
       {"--seed", &flags->seed, "For random and guided search. Default: 0"},
       {"--timeout", &flags->timeout,
        "Give one configuration up after this long. Default: 10m, or 1m for a T1 file"},
       {"--cache", &flags->cache, "Time with a cold L2 (the default), or a warm one: cold or warm"},
       {"--replay", &flags->replay,
        "Search a recorded space, with no GPU: T4, a Kernel Tuner cache or a journal"},
       {"--repeats", &flags->repeats, "With --replay: give the mean score of this many seeds"},
       {"--out", &flags->out, "The folder for best.json and the journal. Default: your store"},
       {"--fresh", &flags->fresh, "Measure again what the journal already holds"},
       {"--dry-run", &flags->dry_run, "Only show the problems, their spaces and their plans"}},
      [flags] { tune(*flags); }};
  flags->problem.add_to(command);
  flags->selection.add_to(command);
  flags->common.add_to(command);
  return command;
}

}  // namespace tilewright
