#include "cli/compile_only.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cli/program_summary.hpp"
#include "cli/table.hpp"
#include "cli/tune_output.hpp"
#include "device/arena.hpp"
#include "io/stopwatch.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/worker/local_runner.hpp"
#include "user/program/operation.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_configurations = 100'000;
constexpr std::size_t most_rows = 20;

/// The most shared memory that a block may opt in to, from the CUDA Programming Guide.
std::size_t shared_bytes_of(int capability) {
  if (capability < 80) return 64 * kib;
  if (capability == 80 || capability == 87) return 163 * kib;
  return capability >= 90 && capability < 120 ? 227 * kib : 99 * kib;
}

DeviceInfo target_of(const CompileFlags& flags, const CommonFlags& common) {
  if (!flags.architecture) {
    const DeviceInfo device = common.choose_device();
    return device.is_gpu() ? device : assumed_gpu();
  }
  const std::string_view name = *flags.architecture;
  DeviceInfo target = assumed_gpu();
  if (read_number(name.substr(name.starts_with("sm_") ? 3 : 0), target.capability) != std::errc() ||
      target.capability < 10 || target.capability > 999)
    throw InputError(fmt::format("'{}' is not an architecture: write, say, --arch sm_90", name));
  if (target.capability < 75)
    throw InputError(fmt::format("{} is too old: give --arch sm_75 or later", name));
  target.name = "that GPU";
  target.shared_bytes_per_block = shared_bytes_of(target.capability);
  return target;
}

/// All of the space, or as many as the budget allows: the default first, and then a random choice.
std::vector<Config> configurations_of(const SweepTask& task, const Domain& domain) {
  const auto all = static_cast<std::size_t>(std::min(domain.size(), 0x1p53));
  const std::size_t count = std::min(task.search.max_evaluations.value_or(all), all);
  if (count > most_configurations && !task.search.seconds) {
    throw InputError(fmt::format("{} has over {} configurations: give --max-evals or --time-budget",
                                 to_string(task.outcome.problem), most_configurations));
  }
  std::vector<Config> configs;
  std::set<Point> taken;
  Random random(task.search.seed);
  const bool in_order = count == all && domain.listed() && !task.search.seconds;
  while (configs.size() < std::min(count, most_configurations)) {
    const std::optional<Point> point = in_order || configs.empty()
                                           ? domain.at(configs.size())
                                           : draw_unseen(domain, taken, random);
    if (!point) break;
    taken.insert(*point);
    configs.push_back(domain.config(*point));
  }
  return configs;
}

/// Configurations that share a build are built once. Those that the budget cuts off are left out.
void compile_task(SweepTask& task, const DeviceInfo& target, int most_compilers) {
  const Operation& operation = *task.operation;
  if (const auto* const program = dynamic_cast<const UserProgram*>(&operation))
    program->require_compiler();
  const Problem problem =
      task.outcome.problem.limited_by_default(default_memory_limit(target.total_bytes));
  // Only a trial would refuse a kernel that cannot be streamed, so here `explain` does.
  if (const auto* const kernel = dynamic_cast<const UserKernel*>(&operation);
      kernel != nullptr && problem.streamed())
    kernel->explain(problem, default_config(operation, problem, target, task.selection), target);
  LocalRunner compilers(task.worker, target);
  std::map<std::string, Evaluation> results;  // By the build's id.
  int pending = 0;
  const Stopwatch wall;
  // The first build is waited for, however short the budget is.
  const auto seconds_left = [&] {
    return results.empty() ? INFINITY : task.search.seconds.value_or(INFINITY) - wall.seconds();
  };
  const auto wait_until_fewer_than = [&](int count) {
    for (; pending >= count; --pending) {
      const std::optional<TrialResult> result = compilers.collect(seconds_left());
      if (!result) return;
      Evaluation& own = results[result->build_id] = result->evaluations.at(0);
      own.registers = result->build.value_or(Build()).registers;
      own.spill_bytes = result->build.value_or(Build()).spill_bytes;
    }
  };

  std::set<std::string> submitted;
  std::vector<std::pair<Config, std::optional<std::string>>> begun;
  for (const Config& config :
       configurations_of(task, *domain_of(operation, problem, target, task.selection))) {
    wait_until_fewer_than(most_compilers);
    if (seconds_left() <= 0) break;
    const std::optional<std::string> id = operation.build_id(problem, config);
    begun.emplace_back(config, id);
    if (!id || !submitted.insert(*id).second) continue;
    compilers.submit(0, {.action = Action::compile,
                         .problem = problem,
                         .trials = {Trial::of(operation, config)},
                         .build_id = *id});
    ++pending;
  }
  wait_until_fewer_than(1);
  for (const auto& [config, id] : begun) {
    if (id && !results.contains(*id)) continue;
    task.outcome.evaluations.emplace_back(id ? results[*id] : Evaluation()).config = config;
  }
}

void print_json(const std::vector<Outcome>& outcomes, const DeviceInfo& target) {
  Json json = {{"architecture", target.architecture()}};
  json.update(counts(outcomes));
  for (const Outcome& outcome : outcomes) {
    Json own = outcome.problem;
    own.update(counts({outcome}));
    own["compiled"] = own["failures"] = Json::array();
    for (const Evaluation& one : outcome.evaluations) {
      Json item = one.config;
      item.update({{"registers", one.registers}, {"spill_bytes", one.spill_bytes}});
      own[one.ok() ? "compiled" : "failures"].push_back(one.ok() ? item : Json(one));
    }
    json["problems"].push_back(own);
  }
  fmt::print("{}", indented(json));
}

void print_text(const Outcome& outcome, const DeviceInfo& target) {
  const std::size_t compiled = std::ranges::count_if(outcome.evaluations, &Evaluation::ok);
  fmt::print("{}: {} of {} configurations compiled for {}\n", to_string(outcome.problem), compiled,
             outcome.evaluations.size(), target.architecture());
  if (static_cast<double>(outcome.evaluations.size()) < outcome.space_size)
    fmt::print("  The budget left out the rest of its {:.0f}.\n", outcome.space_size);
  std::vector<Row> rows = {{"registers", "spilled", "configuration"}};
  for (const Evaluation& one : outcome.evaluations) {
    if (!one.ok() || rows.size() > most_rows) continue;
    const bool is_known = one.registers > 0;  // A user's own build command need not report them.
    rows.push_back({is_known ? std::to_string(one.registers) : "-",
                    is_known ? format_bytes(one.spill_bytes) : "-", to_string(one.config)});
  }
  if (compiled > 0) print_table(rows, "  ");
  if (compiled > most_rows) fmt::print("  and {} more, which --json lists\n", compiled - most_rows);
  print_failures(outcome.evaluations);
}

}  // namespace

void CompileFlags::add_to(Command& command) {
  command.add(
      {{"--compile-only", &compile_only, "Only build each configuration, which needs no GPU"},
       {"--arch", &architecture,
        "With --compile-only: the GPU to build for, such as sm_90. Default: yours, or sm_80"}});
}

void compile_only(const std::vector<SweepFlags>& entries, const CompileFlags& flags,
                  const CommonFlags& common, std::optional<int> compilers) {
  if (std::ranges::any_of(entries, &SweepFlags::sweeps_by_default))
    throw InputError(
        "--compile-only has nothing to build: name a program, an operation or a T1 file");
  const DeviceInfo target = target_of(flags, common);
  std::vector<SweepTask> tasks = plan_sweep(entries, target, true);
  for (SweepTask& task : tasks) {
    compile_task(task, target, compilers.value_or(host_threads()));
    if (!common.json) print_text(task.outcome, target);
  }
  if (common.json) print_json(outcomes_of(tasks), target);
  for (const SweepTask& task : tasks) {
    const std::vector<Evaluation>& results = task.outcome.evaluations;
    if (std::ranges::any_of(results, &Evaluation::ok)) continue;
    throw Error(fmt::format("no configuration of {} compiles: {}", to_string(task.outcome.problem),
                            results.at(0).reason));
  }
}

}  // namespace tilewright
