#include <fmt/format.h>

#include <algorithm>

#include "cli/compile_only.hpp"
#include "cli/cpu_rival.hpp"
#include "cli/device_groups.hpp"
#include "cli/progress.hpp"
#include "cli/replay.hpp"
#include "cli/summary.hpp"
#include "cli/sweep_file.hpp"
#include "cli/tune_output.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"

namespace tilewright {
namespace {

struct TuneFlags {
  CommonFlags common;
  SweepFlags sweep;
  CompileFlags compile;
  Text out;
  Text replay;
  Text repeats;
  Text compilers;
  bool fresh = false;
  bool dry_run = false;

  std::optional<int> compiler_count() const {
    if (!compilers) return std::nullopt;
    const std::int64_t count = parse_integer(*compilers);
    if (count < 1 || count > 1024)
      throw InputError(fmt::format("--compilers is {}: give 1 to 1024", count));
    return static_cast<int>(count);
  }
};

/// The time budget counts from the start of the command, and so does `wall`.
void run_sweep(std::vector<SweepTask>& tasks, const TuneFlags& flags, const DeviceGroups& groups,
               const Stopwatch& wall) {
  const DeviceInfo& device = groups.device();
  std::optional<Tuner> tuner;
  const auto start_tuner = [&](std::size_t first) {
    tuner.emplace(device, TunerOptions{groups.folder(flags.out), tasks[first].worker, flags.fresh,
                                       groups.group(), flags.compiler_count()});
    for (std::size_t i = first + 1; i < tasks.size() && tasks[i].worker == tasks[first].worker; ++i)
      tuner->expect(*tasks[i].operation, tasks[i].outcome.problem, tasks[i].selection,
                    tasks[i].search);
  };
  for (const SweepTask& task : tasks) require_measurable(task.outcome.problem, device);
  start_tuner(0);
  fmt::print(stderr, "Tuning on {}{}\n", flags.common.device_line(device), groups.ranks_note());
  std::optional<double> budget = flags.sweep.search_options().seconds;
  if (budget)
    *budget =
        wall.seconds() + (*budget - wall.seconds()) / static_cast<double>(groups.turns_left());
  SweepProgress display(tasks);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    SweepTask& task = tasks[i];
    if (i > 0 && task.worker != tasks[i - 1].worker) start_tuner(i);
    if (budget)
      task.search.seconds = (*budget - wall.seconds()) / static_cast<double>(tasks.size() - i);
    display.begin(task.search.seconds);
    task.outcome = tuner->tune(*task.operation, task.outcome.problem, task.selection, task.search,
                               [&](const Outcome& so_far) { display.evaluated(so_far); });
    display.finished(task.outcome);
    for (const auto& [rank, failure] : task.outcome.excluded_ranks) {
      fmt::print(stderr, "Rank {} sat out this problem after {} at {}: {}\n", rank,
                 to_string(failure.status), to_string(failure.config), failure.reason);
    }
    const Problem& problem = task.outcome.problem;
    if (device.is_gpu() && task.outcome.best && !problem.is_users() &&
        problem.op == solve_operation().name())
      task.on_cpu = evaluate_on_cpu(*task.operation, problem, task.worker);
  }
}

void explain_sweep(const std::vector<SweepFlags>& entries, const CommonFlags& flags) {
  DeviceInfo device = flags.choose_device();
  const auto is_map = [](const SweepFlags& entry) {
    return entry.problem.op == map_operation().name();
  };
  if (!flags.device && !device.is_gpu() && std::ranges::any_of(entries, is_map))
    device = assumed_gpu();
  print_dry_run(plan_sweep(entries, device, true), device, flags);
}

void tune(const TuneFlags& flags, Communicator& communicator) {
  if (flags.compile.architecture && !flags.compile.compile_only)
    throw InputError(
        "--arch is for --compile-only alone: a search builds for the GPU that it uses");
  if (flags.compile.compile_only && (flags.replay || flags.dry_run))
    throw InputError("--dry-run and --replay build nothing: leave out --compile-only");
  if ((flags.replay || flags.dry_run || flags.compile.compile_only) && communicator.rank() != 0)
    return;
  const Stopwatch wall;
  if (flags.replay) {
    if (flags.sweep.selection.given())
      throw InputError(
          "--replay takes the recorded space whole: leave out --variant, --set and --streams");
    if (objective_of(flags.sweep.objective) != Objective::time)
      throw InputError("--replay searches recorded times: leave out --objective");
    replay(*flags.replay, flags.sweep.problem, flags.sweep.search_options(),
           parse_integer(flags.repeats.value_or("1")), flags.compiler_count(), flags.common.json);
    return;
  }
  if (flags.repeats) throw InputError("--repeats is for --replay alone: leave it out");

  const std::vector<SweepFlags> entries = sweep_entries(flags.sweep);
  if (flags.dry_run) return explain_sweep(entries, flags.common);
  if (flags.compile.compile_only)
    return compile_only(entries, flags.compile, flags.common, flags.compiler_count());

  DeviceGroups groups(communicator, parse_device(flags.common.device.value_or("")));
  const DeviceInfo& device = groups.device();
  std::vector<SweepTask> tasks;
  groups.work([&] {
    tasks = plan_sweep(entries, device, false);
    run_sweep(tasks, flags, groups, wall);
  });

  const std::filesystem::path folder = groups.folder(flags.out);
  const std::vector<Outcome> outcomes = outcomes_of(tasks);
  if (flags.common.json) {
    groups.print_json(json_of(tasks, device), outcomes);
  } else {
    groups.print_in_turn([&] {
      fmt::print("\nDevice: {}{}\n\n", flags.common.device_line(device), groups.ranks_note());
      print_summary(tasks, device);
      const Json sums = counts(outcomes);
      fmt::print(
          "\n{} evaluation{} in {:.1f} s: {} reused from the journal, {} failed. Results: {}\n",
          sums["evaluations"].get<int>(), sums["evaluations"] == 1 ? "" : "s", wall.seconds(),
          sums["reused"].get<int>(), sums["failed"].get<int>(), (folder / "best.json").string());
    });
  }
  if (const std::optional<double> budget = flags.sweep.search_options().seconds;
      budget && wall.seconds() > 1.1 * *budget && !outcomes.empty() &&
      std::ranges::all_of(outcomes, [](const Outcome& one) { return one.best.has_value(); }))
    fmt::print(stderr,
               "The time budget was too short to evaluate and verify one configuration of each "
               "problem.\n");
  for (const Outcome& outcome : outcomes) {
    if (outcome.best) continue;
    outcome.throw_any_refusal();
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
      "Search for the fastest correct configuration of a CUDA program, an operation, a T1 file or "
      "a sweep file. With none, run the default sweep",
      {{"--replay", &flags->replay,
        "Search a recorded space, with no GPU: T4, a Kernel Tuner cache or a journal"},
       {"--repeats", &flags->repeats, "With --replay: give the mean score of this many seeds"},
       {"--compilers", &flags->compilers,
        "How many compile at once. Default: all cores but one. With --replay: simulate that many"},
       {"--out", &flags->out, "The folder for best.json and the journal. Default: your store"},
       {"--fresh", &flags->fresh, "Measure again what the journal already holds"},
       {"--dry-run", &flags->dry_run, "Only show the problems, their spaces and their plans"}},
      {},
      [flags](Communicator& communicator) { tune(*flags, communicator); }};
  flags->sweep.add_to(command);
  flags->compile.add_to(command);
  flags->common.add_to(command);
  return command;
}

}  // namespace tilewright
