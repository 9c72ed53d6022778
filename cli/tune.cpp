#include <fmt/core.h>

#include <algorithm>

#include "cli/flags.hpp"
#include "cli/progress.hpp"
#include "cli/summary.hpp"
#include "cli/table.hpp"
#include "device/arena.hpp"
#include "kernels/default_sweep.hpp"
#include "kernels/operations.hpp"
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
  Text out;
  bool fresh = false;
  bool dry_run = false;
};

SearchOptions search_options(const TuneFlags& flags) {
  SearchOptions search = {
      .strategy = parse_strategy(flags.strategy.value_or("auto")),
      .seed = static_cast<std::uint64_t>(parse_integer(flags.seed.value_or("0")))};
  if (flags.time_budget) search.seconds = parse_seconds(*flags.time_budget);
  if (flags.max_evaluations) {
    const std::int64_t count = parse_integer(*flags.max_evaluations);
    if (count < 1) throw InputError(fmt::format("--max-evals is {}: give 1 or more", count));
    search.max_evaluations = count;
  }
  return search;
}

WorkerOptions worker_options(const TuneFlags& flags) {
  WorkerOptions worker = {.command = {std::filesystem::read_symlink("/proc/self/exe"), "worker"}};
  if (flags.timeout) worker.timeout_seconds = parse_seconds(*flags.timeout);
  return worker;
}

/// Each problem with the size of its space. Any that cannot be tuned is refused here, before the
/// first is measured.
std::vector<Outcome> plan_sweep(const TuneFlags& flags, const DeviceInfo& device,
                                const Selection& selection, const SearchOptions& search) {
  const bool by_default = !flags.problem.op && !flags.problem.given() && !flags.selection.given();
  std::vector<Outcome> outcomes;
  for (const Problem& problem : by_default ? default_sweep(survey(device, worker_options(flags)))
                                           : flags.problem.problems(device, selection)) {
    const Problem limited = problem.limited_by_default(default_memory_limit(device.total_bytes));
    const std::size_t size =
        candidates(find_matrix_operation(problem.op), limited, device, selection).size();
    outcomes.push_back({.problem = problem,
                        .space_size = size,
                        .planned = std::min(size, search.max_evaluations.value_or(size))});
  }
  return outcomes;
}

std::size_t total(const std::vector<Outcome>& outcomes, std::size_t (*count)(const Outcome&)) {
  std::size_t sum = 0;
  for (const Outcome& outcome : outcomes) sum += count(outcome);
  return sum;
}

void run_sweep(std::vector<Outcome>& outcomes, Tuner& tuner, const Selection& selection,
               const SearchOptions& search) {
  ProgressDisplay display(total(outcomes, [](const Outcome& one) { return one.planned; }));
  const Stopwatch wall;
  std::size_t problems_left = outcomes.size();
  for (Outcome& outcome : outcomes) {
    SearchOptions share = search;
    if (search.seconds) share.seconds = (*search.seconds - wall.seconds()) / problems_left--;
    outcome = tuner.tune(find_matrix_operation(outcome.problem.op), outcome.problem, selection,
                         share, [&](const Outcome& so_far) { display.evaluated(so_far); });
    display.finished(outcome);
  }
}

Json counts(const std::vector<Outcome>& outcomes) {
  const auto failures = [](const Outcome& one) -> std::size_t {
    return one.evaluations.size() - std::ranges::count_if(one.evaluations, &Evaluation::ok);
  };
  return {
      {"space_size", total(outcomes, [](const Outcome& one) { return one.space_size; })},
      {"evaluations", total(outcomes, [](const Outcome& one) { return one.evaluations.size(); })},
      {"reused", total(outcomes, [](const Outcome& one) { return one.reused; })},
      {"failed", total(outcomes, failures)}};
}

void print_json(const std::vector<Outcome>& outcomes, const DeviceInfo& device) {
  Json problems = Json::array();
  for (const Outcome& outcome : outcomes) {
    Json& json = problems.emplace_back(outcome.problem);
    json.update(counts({outcome}));
    json["best"] = outcome.best ? Json(*outcome.best) : Json();
    if (outcome.best)
      json.update({{"ceiling", outcome.ceiling.name}, {"ceiling_ms", outcome.ceiling.time_ms}});
  }
  Json json = {{"device", device.name}};
  json.update(counts(outcomes));
  if (outcomes.size() == 1) json["best"] = problems[0]["best"];
  json["problems"] = problems;
  fmt::print("{}", indented(json));
}

void print_dry_run(const std::vector<Outcome>& outcomes, const DeviceInfo& device,
                   const Selection& selection) {
  std::vector<Row> rows = {
      {"problem", "configurations", "to evaluate", "default", "peak memory", "moves"}};
  for (const Outcome& outcome : outcomes) {
    const MatrixOperation& operation = find_matrix_operation(outcome.problem.op);
    const Problem limited =
        outcome.problem.limited_by_default(default_memory_limit(device.total_bytes));
    const Config config = candidates(operation, limited, device, selection).front();
    const double moved = limited.streamed() ? operation.plan(limited, config)->link_bytes() : 0;
    rows.push_back({to_string(outcome.problem), std::to_string(outcome.space_size),
                    std::to_string(outcome.planned), to_string(config),
                    format_bytes(operation.peak_bytes(limited, config)),
                    limited.streamed() ? fmt::format("{:.3g} GB", moved / 1e9) : "-"});
  }
  print_table(rows);
}

void tune(const TuneFlags& flags) {
  const Stopwatch wall;
  const Selection selection = flags.selection.selection();
  const SearchOptions search = search_options(flags);
  const DeviceInfo device = flags.common.choose_device();
  const std::filesystem::path folder =
      flags.out ? std::filesystem::path(*flags.out) : default_folder(device);
  std::vector<Outcome> outcomes = plan_sweep(flags, device, selection, search);

  if (!flags.dry_run) {
    Tuner tuner(device, {folder, worker_options(flags), flags.fresh});
    fmt::print(stderr, "Tuning on {}\n", flags.common.device_line(device));
    run_sweep(outcomes, tuner, selection, search);
  }

  if (flags.common.json) {
    print_json(outcomes, device);
  } else if (flags.dry_run) {
    fmt::print("Device: {}\n\n", flags.common.device_line(device));
    print_dry_run(outcomes, device, selection);
  } else {
    fmt::print("\nDevice: {}\n\n", flags.common.device_line(device));
    print_summary(outcomes, device);
    const Json sums = counts(outcomes);
    fmt::print("\n{} evaluations in {:.1f} s: {} reused from the journal, {} failed. Results: {}\n",
               sums["evaluations"].get<int>(), wall.seconds(), sums["reused"].get<int>(),
               sums["failed"].get<int>(), (folder / "best.json").string());
  }
  for (const Outcome& outcome : outcomes) {
    if (outcome.best || flags.dry_run) continue;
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
      {{"--strategy", &flags->strategy, "auto (the default), exhaustive or random"},
       {"--max-evals", &flags->max_evaluations,
        "The most configurations to evaluate for a problem"},
       {"--time-budget", &flags->time_budget, "Stop searching after this long, such as 60s"},
       {"--seed", &flags->seed, "For random search. Default: 0"},
       {"--timeout", &flags->timeout, "Give one configuration up after this long. Default: 10m"},
       {"--out", &flags->out, "The folder for best.json and the journal. Default: your store"},
       {"--fresh", &flags->fresh, "Measure again what the journal already holds"},
       {"--dry-run", &flags->dry_run, "Only show the problems and their spaces"}},
      [flags] { tune(*flags); }};
  flags->problem.add_to(command);
  flags->selection.add_to(command);
  flags->common.add_to(command);
  return command;
}

}  // namespace tilewright
