#include "runtime/core/operation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "device/machine_code.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr std::size_t ample_limit = std::size_t{1} << 50;

/// Bisects: a configuration that runs within a limit runs within any larger one.
std::optional<std::size_t> least_limit(const Operation& operation, Problem problem,
                                       const DeviceInfo& device, const Selection& selection) {
  const auto works = [&](std::size_t limit) {
    problem.memory_limit = limit;
    return std::ranges::any_of(
        select(operation.spaces(problem, device), selection, device.name),
        [](const Space& space) { return space.default_config().has_value(); });
  };
  if (!works(ample_limit)) return std::nullopt;
  std::size_t too_small = 0;
  std::size_t enough = ample_limit;
  while (enough - too_small > 1) {
    const std::size_t middle = too_small + (enough - too_small) / 2;
    (works(middle) ? enough : too_small) = middle;
  }
  return enough;
}

void refuse_a_small_limit(const Operation& operation, const Problem& problem,
                          const DeviceInfo& device, const Selection& selection) {
  if (const std::optional<std::size_t> least = least_limit(operation, problem, device, selection)) {
    throw InputError(
        fmt::format("the memory limit is too small for {}: the least that would work is {}",
                    to_string(problem), exact_bytes(*least)));
  }
}

[[noreturn]] void refuse_conditions(const Operation& operation, const Problem& problem,
                                    const DeviceInfo& device, const Selection& selection) {
  if (problem.streamed()) refuse_a_small_limit(operation, problem, device, selection);
  throw InputError(
      fmt::format("no configuration of {} meets its conditions: loosen them, or give other values",
                  problem.op));
}

}  // namespace

std::optional<std::string> Operation::build_id(const Problem& problem, const Config& config) const {
  const std::optional<KernelSource> source = kernel(problem, config);
  if (!source) return std::nullopt;
  Hash hash;
  hash.add(tilewright::source_hash(source->files)).add(source->file).add(source->name);
  for (const std::string& option : compiler_options(*source, 0)) hash.add(option);
  return hash.hex();
}

Build Operation::build(const Problem& problem, const Config& config, int capability) const {
  const Cubin cubin = compile(kernel(problem, config).value(), capability);
  return {behaviour_hash(cubin), cubin.registers, cubin.spill_bytes, static_shared_bytes(cubin)};
}

const Operation& find_operation(const Operations& operations, std::string_view name) {
  std::vector<std::string> known;
  for (const Operation* operation : operations) {
    if (operation->name() == name) return *operation;
    known.push_back(operation->name());
  }
  throw InputError(fmt::format("there is no operation '{}': use {}", name, fmt::join(known, ", ")));
}

std::vector<Config> candidates(const Operation& operation, const Problem& problem,
                               const DeviceInfo& device, const Selection& selection) {
  std::vector<Config> configs;
  for (const Space& space : select(operation.spaces(problem, device), selection, device.name)) {
    const std::vector<Config> own = space.configs();
    configs.insert(configs.begin(), own.begin(), own.end());
  }
  if (!configs.empty()) return configs;

  refuse_a_small_limit(operation, problem, device, selection);
  throw InputError(fmt::format(
      "no configuration of {} meets the constraints on {}: `tilewright list` shows values that do, "
      "unless the shape is too large for one launch",
      to_string(problem), device.name));
}

std::unique_ptr<Domain> domain_of(const Operation& operation, const Problem& problem,
                                  const DeviceInfo& device, const Selection& selection) {
  Space space = select(operation.spaces(problem, device), selection, device.name).back();
  if (space.constraint) return listed_domain(candidates(operation, problem, device, selection));
  std::unique_ptr<Domain> domain = product_domain(std::move(space));
  if (domain->size() == 0) refuse_conditions(operation, problem, device, selection);
  return domain;
}

Config default_config(const Operation& operation, const Problem& problem, const DeviceInfo& device,
                      const Selection& selection) {
  const Space space = select(operation.spaces(problem, device), selection, device.name).back();
  if (const std::optional<Config> first = space.default_config()) return *first;
  if (!space.constraint) refuse_conditions(operation, problem, device, selection);
  return candidates(operation, problem, device, selection).front();
}

}  // namespace tilewright
