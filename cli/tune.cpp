#include <fmt/core.h>

#include <algorithm>

#include "cli/explanation.hpp"
#include "cli/flags.hpp"
#include "cli/progress.hpp"
#include "cli/summary.hpp"
#include "cli/table.hpp"
#include "device/arena.hpp"
#include "kernels/default_sweep.hpp"
#include "kernels/operations.hpp"
#include "tilewright/error.hpp"
#include "tuner/frontier.hpp"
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
  WorkerOptions worker = {.command = flags.problem.function.words()};
  worker.command.insert(worker.command.begin(),
                        {std::filesystem::read_symlink("/proc/self/exe"), "worker",
                         fmt::format("--capability={}", device.capability)});
  if (flags.timeout) worker.timeout_seconds = parse_seconds(*flags.timeout);
  return worker;
}

/// Each problem with the size of its space. Any that cannot be tuned is refused here, before the
/// first is measured.
std::vector<Outcome> plan_sweep(const TuneFlags& flags, const Operations& known,
                                const DeviceInfo& device, const SearchOptions& search) {
  const Selection selection = flags.selection.selection();
  std::vector<Outcome> outcomes;
  for (const Problem& problem : flags.sweeps_by_default()
                                    ? default_sweep(survey(device, worker_options(flags, device)))
                                    : flags.problem.problems(device, selection)) {
    const Problem limited = problem.limited_by_default(default_memory_limit(device.total_bytes));
    const std::size_t size =
        candidates(find_operation(known, problem.op), limited, device, selection).size();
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

Json json_of(const Frontier& frontier) {
  Json json = frontier.problem;
  json.erase("memory_limit");
  for (const Frontier::Point& point : frontier.points) {
    json["points"].push_back({{"memory_limit", point.limit},
                              {"peak_bytes", point.peak_bytes},
                              {"time_ms", point.time_ms},
                              {"gains", point.gains}});
  }
  json["sufficient_limit"] = frontier.sufficient_limit();
  return json;
}

Json json_of(const std::vector<Outcome>& outcomes, const DeviceInfo& device) {
  Json problems = Json::array();
  for (const Outcome& outcome : outcomes) {
    Json& json = problems.emplace_back(outcome.problem);
    json.update(counts({outcome}));
    json["ranked"] = outcome.ranked;
    json["best"] = outcome.best ? Json(*outcome.best) : Json();
    if (outcome.best)
      json.update({{"ceiling", outcome.ceiling.name}, {"ceiling_ms", outcome.ceiling.time_ms}});
  }
  Json json = {{"device", device.name}};
  json.update(counts(outcomes));
  if (outcomes.size() == 1) json["best"] = problems[0]["best"];
  json["problems"] = problems;
  json["frontiers"] = Json::array();
  for (const Frontier& frontier : frontiers(outcomes))
    json["frontiers"].push_back(json_of(frontier));
  return json;
}

/// Explains the configuration that each search would start from.
void print_dry_run(const TuneFlags& flags, const std::vector<Outcome>& outcomes,
                   const Operations& known, const DeviceInfo& device) {
  const Room room = {device, free_bytes_of(device)};
  Json json = json_of(outcomes, device);
  if (!flags.common.json) fmt::print("Device: {}\n", flags.common.device_line(device));
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const Outcome& outcome = outcomes[i];
    const auto& operation =
        dynamic_cast<const MatrixOperation&>(find_operation(known, outcome.problem.op));
    const Problem limited =
        outcome.problem.limited_by_default(default_memory_limit(room.free_bytes));
    const Explanation explanation =
        explain(operation, limited,
                candidates(operation, limited, device, flags.selection.selection()).front());
    json["problems"][i]["default"] = json_of(explanation, room);
    if (flags.common.json) continue;
    fmt::print("\n{}: {} configurations, and up to {} to evaluate\n", to_string(outcome.problem),
               outcome.space_size, outcome.planned);
    print_table(rows_of(explanation, room), "  ");
  }
  if (flags.common.json) fmt::print("{}", indented(json));
}

void tune(const TuneFlags& flags) {
  const Stopwatch wall;
  const Selection selection = flags.selection.selection();
  const SearchOptions search = search_options(flags);
  const DeviceInfo device = flags.common.choose_device();
  const std::filesystem::path folder =
      flags.out ? std::filesystem::path(*flags.out) : default_folder(device);
  const Operations known =
      flags.sweeps_by_default() ? operations() : Operations{&flags.problem.operation(device)};
  std::vector<Outcome> outcomes = plan_sweep(flags, known, device, search);
  if (flags.dry_run) {
    print_dry_run(flags, outcomes, known, device);
    return;
  }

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
      {{"--strategy", &flags->strategy, "auto (the default), exhaustive or random"},
       {"--max-evals", &flags->max_evaluations,
        "The most configurations to evaluate for a problem"},
       {"--time-budget", &flags->time_budget, "Stop searching after this long, such as 60s"},
       {"--seed", &flags->seed, "For random search. Default: 0"},
       {"--timeout", &flags->timeout, "Give one configuration up after this long. Default: 10m"},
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
