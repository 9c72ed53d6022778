#include <fmt/format.h>

#include "cli/problem_flags.hpp"
#include "cli/program_winner.hpp"
#include "device/arena.hpp"
#include "device/profiler_range.hpp"
#include "tilewright/error.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/measure/workload.hpp"
#include "user/program/runner.hpp"
#include "user/streaming/choice.hpp"

namespace tilewright {
namespace {

struct ProfileFlags {
  CommonFlags common;
  ProblemFlags problem;
  SelectionFlags selection;
  Text configs;
  bool dry_run = false;
};

Selection one_configuration(const SelectionFlags& flags) {
  Selection asked = flags.selection();
  const auto several = [](const auto& parameter) { return parameter.second.size() > 1; };
  if (asked.variants.size() > 1 || std::ranges::any_of(asked.values, several)) {
    throw InputError(
        "`profile` runs one configuration: give one variant, and one value a parameter");
  }
  return asked;
}

/// The tuned configuration, changed as the flags say. Another variant starts from its defaults.
Config choose(const ProfileFlags& flags, const Problem& problem, const DeviceInfo& device,
              std::size_t default_limit) {
  const Operation& operation = flags.problem.operation(device);
  const Selection asked = one_configuration(flags.selection);
  const Problem limited = problem.limited_by_default(default_limit);
  Config tuned = look_up_any(load_stores(flags.configs.value_or(""), device), operation, problem,
                             device, default_limit)
                     .config;
  for (const auto& [name, values] : asked.values) tuned.values[name] = values.front();
  if (!asked.variants.empty() && asked.variants.front() != tuned.variant) tuned = {};
  if (admitted(operation.spaces(limited, device), tuned)) return tuned;
  return default_config(operation, limited, device, asked);
}

struct Profiled {
  Problem problem;
  Config config;
  std::string bottleneck{};
};

/// The program's winner, or else the program as it stands, changed as `--set` says.
Profiled profile_program(const ProfileFlags& flags, const DeviceInfo& device) {
  program::Spec spec = flags.problem.program_spec();
  const std::vector<NamedStore> stores = load_stores(flags.configs.value_or(""), device);
  spec.parameters.values = one_configuration(flags.selection).values;
  if (const auto winner = find_winner(stores, spec, FromEntry::only_kernel)) {
    for (const auto& [name, value] : winner->entry.config.values)
      spec.parameters.values.try_emplace(name, 1, value);
  }
  const UserProgram program(spec);
  const Config config = default_config(program, program.problem(), device);
  if (!flags.dry_run) {
    program.require_startable(device);
    const CommandResult result = program::run_untraced(program, config, device);
    fmt::print(flags.common.json ? stderr : stdout, "{}", result.output);
    if (!result.succeeded()) throw Error(fmt::format("{} {}", to_string(config), result.ending()));
  }
  return {program.problem(), config};
}

Profiled profile_kernel(const ProfileFlags& flags, const DeviceInfo& info) {
  const Problem problem = flags.problem.only_problem(info, flags.selection.selection());
  if (!flags.dry_run) flags.problem.operation(info).require_runnable(info);
  const std::unique_ptr<Device> device = open_device(info);
  const DeviceScope scope(info);
  const std::size_t limit = default_memory_limit(device->free_bytes());
  const Config config = choose(flags, problem, info, limit);

  std::string bottleneck;
  if (!flags.dry_run) {
    const auto workload =
        flags.problem.operation(info).workload(problem.limited_by_default(limit), *device);
    const Job job = workload->job(config);
    const auto stream = device->create_stream("tilewright profile");
    const ProfilerRange range("profile");
    job(*stream);
    stream->synchronize();
    bottleneck = workload->bottleneck();
  }
  return {problem, config, bottleneck};
}

void profile(const ProfileFlags& flags) {
  const DeviceInfo info = flags.common.choose_device();
  const auto [problem, config, bottleneck] =
      flags.problem.names_program() ? profile_program(flags, info) : profile_kernel(flags, info);
  if (flags.common.json) {
    Json json = {{"device", info.name}};
    to_json(json, problem);
    to_json(json, config);
    if (!bottleneck.empty()) json["bottleneck"] = bottleneck;
    fmt::print("{}", indented(json));
  } else {
    fmt::print("{} {} once for {} on {}\n", flags.dry_run ? "Would run" : "Ran", to_string(config),
               to_string(problem), flags.common.device_line(info));
    if (!bottleneck.empty()) fmt::print("Bottleneck: {}\n", bottleneck);
  }
}

}  // namespace

Command profile_command() {
  const auto flags = std::make_shared<ProfileFlags>();
  Command command = {
      "profile",
      "Run one configuration once: a program, or a kernel inside the NVTX range tilewright@profile",
      {configs_option(flags->configs), {"--dry-run", &flags->dry_run, "Only say what would run"}},
      [flags] { profile(*flags); }};
  flags->problem.add_to(command);
  flags->selection.add_to(command);
  flags->common.add_to(command);
  return command;
}

}  // namespace tilewright
