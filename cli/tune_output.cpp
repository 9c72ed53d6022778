#include "cli/tune_output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/explanation.hpp"
#include "device/arena.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/report/frontier.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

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

Json json_of(const Outcome& outcome) {
  Json json = outcome.problem;
  json.update(counts({outcome}));
  json.update({{"strategy", to_string(outcome.strategy)},
               {"ranked", outcome.ranked},
               {"timing", to_string(outcome.cache)},
               {"finalists", outcome.finalists}});
  json["best"] = outcome.best ? Json(*outcome.best) : Json();
  if (outcome.best)
    json.update({{"ceiling", outcome.ceiling.name}, {"ceiling_ms", outcome.ceiling.time_ms}});
  if (outcome.baseline) json["baseline"] = *outcome.baseline;
  if (const std::optional<double> gain = outcome.gain()) json["gain"] = *gain;
  if (!outcome.evaluations.empty()) json["history"] = outcome.history;
  if (!outcome.reference.empty()) json["reference"] = outcome.reference;
  if (outcome.refusal) json["error"] = outcome.refusal->message;
  if (outcome.at_ragged_sizes) json["ragged"] = outcome.at_ragged_sizes->status == Status::verified;
  json["failures"] = Json::array();
  for (const Evaluation& one : outcome.evaluations) {
    if (!one.ok()) json["failures"].push_back(one);
  }
  return json;
}

std::optional<Explanation> explanation_of(const Operation& operation, const Problem& problem,
                                          const Config& config, const DeviceInfo& device) {
  if (const auto* const on_matrices = dynamic_cast<const MatrixOperation*>(&operation))
    return explain(*on_matrices, problem, config);
  const auto* const kernel = dynamic_cast<const UserKernel*>(&operation);
  if (kernel == nullptr || !problem.streamed()) return std::nullopt;
  return kernel->explain(problem, config, device);
}

}  // namespace

Json counts(const std::vector<Outcome>& outcomes) {
  double size = 0;
  std::size_t evaluations = 0;
  std::size_t reused = 0;
  std::size_t right = 0;
  std::size_t duplicates = 0;
  for (const Outcome& one : outcomes) {
    size += one.space_size;
    evaluations += one.evaluations.size();
    reused += one.reused;
    duplicates += std::ranges::count_if(one.evaluations, &Evaluation::duplicate);
    right += std::ranges::count_if(one.evaluations, &Evaluation::ok);
  }
  return {
      {"space_size", size <= 0x1p53 ? Json(static_cast<std::uint64_t>(size)) : Json(size)},
      {"space_size_is_exact", size <= 0x1p53 && std::ranges::all_of(outcomes, &Outcome::counted)},
      {"evaluations", evaluations},
      {"reused", reused},
      {"duplicates", duplicates},
      {"failed", evaluations - right}};
}

Json json_of(const std::vector<SweepTask>& tasks, const DeviceInfo& device) {
  const std::vector<Outcome> outcomes = outcomes_of(tasks);
  Json json = {{"device", device.name}};
  json.update(counts(outcomes));
  Json problems = Json::array();
  for (const SweepTask& task : tasks) {
    problems.push_back(json_of(task.outcome));
    if (const std::optional<Evaluation>& best = task.outcome.best) {
      const Work work = task.operation->work(task.outcome.problem);
      if (work.bytes > 0) problems.back()["gb_per_s"] = work.bytes / best->cost_ms() / 1e6;
      if (work.flops > 0) problems.back()["tflop_per_s"] = work.flops / best->cost_ms() / 1e9;
    }
    if (!task.on_cpu) continue;
    problems.back().update({{"cpu", *task.on_cpu},
                            {"cpu_wins", task.on_cpu->cost_ms() < task.outcome.best->cost_ms()}});
  }
  if (outcomes.size() == 1) json["best"] = problems[0]["best"];
  json["problems"] = problems;
  json["frontiers"] = Json::array();
  for (const Frontier& frontier : frontiers(outcomes))
    json["frontiers"].push_back(json_of(frontier));
  return json;
}

void print_dry_run(const std::vector<SweepTask>& tasks, const DeviceInfo& device,
                   const CommonFlags& flags) {
  const Room room = {
      device, device.index == assumed_gpu().index ? device.total_bytes : free_bytes_of(device)};
  Json json = json_of(tasks, device);
  if (!flags.json) fmt::print("Device: {}\n", flags.device_line(device));
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Outcome& outcome = tasks[i].outcome;
    const Operation& operation = *tasks[i].operation;
    const Problem limited =
        outcome.problem.limited_by_default(default_memory_limit(room.free_bytes));
    const Config config = default_config(operation, limited, device, tasks[i].selection);
    std::vector<Row> rows = {{"config", to_string(config)}};
    json["problems"][i]["default"] = config;
    json["problems"][i]["planned"] = outcome.planned;
    if (std::optional<Explanation> explanation =
            explanation_of(operation, limited, config, device)) {
      if (!limited.streamed() && explanation->resident_bytes > room.free_bytes)
        explanation->plan = "none, as the data does not fit on the device";
      rows = rows_of(*explanation, room);
      json["problems"][i]["default"] = json_of(*explanation, room);
    }
    if (flags.json) continue;
    fmt::print("\n{}: {}{:.0f} configurations, and up to {} to evaluate\n",
               to_string(outcome.problem), outcome.counted ? "" : "about ", outcome.space_size,
               outcome.planned);
    print_table(rows, "  ");
  }
  if (flags.json) fmt::print("{}", indented(json));
}

}  // namespace tilewright
