#include "user/streaming/choice.hpp"

namespace tilewright {
namespace {

Selection fixed_at(const Config& config) {
  Selection selection = {{config.variant}};
  for (const auto& [name, value] : config.values) selection.values[name] = {value};
  return selection;
}

}  // namespace

Choice look_up_streamed(const std::vector<NamedStore>& stores, const UserKernel& kernel,
                        const Problem& problem, const DeviceInfo& device,
                        std::size_t default_limit) {
  // If no configuration fits the limit, this lookup is skipped, and `default_config` below reports
  // that.
  const Problem limited = problem.limited_by_default(default_limit);
  Choice streamed;
  if (kernel.spaces(limited, device).back().default_config())
    streamed = look_up(stores, kernel, problem, device, default_limit);
  if (streamed.entry) return streamed;

  Problem resident = kernel.problem();
  resident.objective = problem.objective;
  Choice choice = look_up(stores, kernel, resident, device, default_limit);

  choice.config = default_config(kernel, limited, device, fixed_at(choice.config));
  if (choice.match == Match::exact) choice.match = Match::nearest;
  choice.passed_over = choice.entry ? "" : streamed.passed_over;
  return choice;
}

Config with_streams(const Config& config, std::int64_t streams, const Operation& operation,
                    const Problem& limited, const DeviceInfo& device) {
  Selection same = fixed_at(config);
  same.values["streams"] = {streams};
  return default_config(operation, limited, device, same);
}

Choice look_up_any(const std::vector<NamedStore>& stores, const Operation& operation,
                   const Problem& problem, const DeviceInfo& device, std::size_t default_limit) {
  const auto* const kernel = dynamic_cast<const UserKernel*>(&operation);
  return kernel != nullptr && problem.streamed()
             ? look_up_streamed(stores, *kernel, problem, device, default_limit)
             : look_up(stores, operation, problem, device, default_limit);
}

}  // namespace tilewright
