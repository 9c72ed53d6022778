#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/problem_flags.hpp"
#include "cli/program_summary.hpp"
#include "cli/program_winner.hpp"
#include "cli/table.hpp"
#include "device/arena.hpp"
#include "tuner/evaluation_json.hpp"
#include "user/streaming/choice.hpp"

namespace tilewright {
namespace {

struct BestFlags {
  CommonFlags common;
  ProblemFlags problem;
  Text configs;
  Text objective;
  Text streams;
};

/// Querying free memory creates a CUDA context, so only host data with no limit does it.
std::size_t default_limit_for(const Problem& problem, const DeviceInfo& device) {
  if (!problem.streamed() || problem.memory_limit) return default_memory_limit(device.total_bytes);
  return default_memory_limit(free_bytes_of(device));
}

struct Answer {
  Problem problem;
  Choice choice;
  std::size_t peak_bytes = 0;
  std::optional<Dimensions> launch{};
};

Answer answer_for_program(const program::Spec& spec, const std::vector<NamedStore>& stores,
                          const DeviceInfo& device) {
  const UserProgram program(spec);
  const std::optional<ProgramWinner> winner = find_winner(stores, spec, FromEntry::all_flags);
  if (!winner) {
    return {program.problem(),
            {.config = {program.name()},
             .passed_over = "no winner was tuned for these sources, flags and arguments"}};
  }
  const bool same_device = winner->store->store.device.name == device.name;
  return {program.problem(),
          {winner->entry.config, same_device ? Match::exact : Match::other_device,
           winner->entry.toolchain != device.toolchain(), winner->store->origin, winner->entry}};
}

Answer answer_for(const BestFlags& flags, const DeviceInfo& device) {
  const auto stores = [&] { return load_stores(flags.configs.value_or(""), device); };
  const Objective objective = objective_of(flags.objective);
  if (flags.problem.names_program()) {
    if (objective != Objective::time)
      throw InputError("a program is tuned for its kernels' time: leave out --objective");
    return answer_for_program(flags.problem.program_spec(), stores(), device);
  }
  const Operation& operation = flags.problem.operation(device);
  Selection selection;
  if (flags.streams) selection.values["streams"] = {parse_integer(*flags.streams)};
  Problem problem = flags.problem.only_problem(device, selection);
  problem.objective = objective;
  const std::size_t limit = default_limit_for(problem, device);
  Choice choice = look_up_any(stores(), operation, problem, device, limit);
  if (flags.streams) {
    const Config tuned = std::exchange(
        choice.config, with_streams(choice.config, parse_integer(*flags.streams), operation,
                                    problem.limited_by_default(limit), device));
    if (choice.match == Match::exact && choice.config != tuned) choice.match = Match::nearest;
  }
  return {problem, choice, operation.peak_bytes(problem.limited_by_default(limit), choice.config),
          operation.dimensions(problem, choice.config)};
}

void show_best(const BestFlags& flags) {
  const DeviceInfo device = flags.common.choose_device();
  const auto [problem, choice, peak, launch] = answer_for(flags, device);

  if (flags.common.json) {
    Json json = {{"device", device.name}};
    to_json(json, problem);
    to_json(json, choice.config);
    json.update(
        {{"match", to_string(choice.match)},
         {"stale", choice.stale},
         {"peak_bytes", peak},
         {"time_ms", choice.match == Match::exact ? Json(choice.entry->timing.median_ms) : Json()},
         {"origin", choice.entry ? Json(choice.origin) : Json()},
         {"entry", choice.entry ? Json(*choice.entry) : Json()}});
    if (!choice.passed_over.empty()) json["passed_over"] = choice.passed_over;
    if (launch) json["launch"] = json_of(*launch);
    fmt::print("{}", indented(json));
    return;
  }
  std::vector<Row> rows = {
      {"problem", to_string(problem)},
      {"device", flags.common.device_line(device)},
      {"config", to_string(choice.config)},
      {"match", fmt::format("{}{}", to_string(choice.match),
                            choice.stale ? ", stale: tuned with another source or toolchain" : "")},
      {"peak memory", format_bytes(peak)}};
  if (launch) {
    rows.push_back({"launch", fmt::format("{} blocks of {} threads, with {} shared bytes",
                                          fmt::join(launch->grid, "x"),
                                          fmt::join(launch->block, "x"), launch->shared_bytes)});
  }
  if (choice.entry) {
    rows.push_back({"tuned for", fmt::format("{}, at {}", to_string(choice.entry->problem),
                                             format_milliseconds(choice.entry->timing.median_ms))});
    rows.push_back({"found in", choice.origin});
    if (choice.entry->reference == no_reference)
      rows.push_back({"unchecked", "its outputs were never compared"});
    if (choice.entry->reference == exit_as_reference)
      rows.push_back({"checked by", "its exit status alone"});
  }
  if (!choice.passed_over.empty()) rows.push_back({"because", choice.passed_over});
  print_table(rows);
  if (choice.entry && is_program(*choice.entry)) print_kernels(choice.entry->kernels);
}

}  // namespace

Command best_command() {
  const auto flags = std::make_shared<BestFlags>();
  Command command = {
      "best",
      "Show the configuration that a call would use",
      {configs_option(flags->configs),
       {"--objective", &flags->objective, "Whose winner: time (the default) or energy"},
       {"--streams", &flags->streams,
        "For host data: the same configuration, on this many streams"}},
      [flags] { show_best(*flags); }};
  flags->problem.add_to(command);
  flags->common.add_to(command);
  return command;
}

}  // namespace tilewright
