#include "runtime/store/lookup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "device/gpu_kernel.hpp"
#include "runtime/embedded.hpp"
#include "runtime/store/other_sizes.hpp"
#include "runtime/store/untuned.hpp"

namespace tilewright {
namespace {

/// In the unit of Operation::distance, where 1 is about a factor of two in size.
double placement_distance(const Problem& wanted, const Problem& stored, const DeviceInfo& device,
                          std::size_t default_limit) {
  if (wanted.streamed() != stored.streamed()) return std::numeric_limits<double>::infinity();
  if (!wanted.streamed()) return 0;  // The limit then only decides what is valid.
  const auto limit = [&](const Problem& problem) {
    return std::log2(static_cast<double>(problem.memory_limit.value_or(default_limit)));
  };
  const bool other_memory = device.is_gpu() && wanted.data != stored.data;  // A CPU pins nothing.
  return 2 * std::abs(limit(wanted) - limit(stored)) + (other_memory ? 1 : 0);
}

/// Why a user's winner must not run for this problem, or nothing if it may.
std::string objection_to(const Entry& entry, const Operation& operation, const Problem& problem,
                         const DeviceInfo& device) {
  if (!operation.owns(entry)) return "is of another source, or other options or arguments";
  if (entry.problem.streamed() != problem.streamed())
    return problem.streamed() ? "is for data on the device" : "is for data on the host";
  if (!covers(entry, problem.shape)) return "is not known to be right at this size";
  try {
    if (admitted(operation.spaces(problem, device),
                 operation.rescale(entry.config, problem, entry.problem, device))) {
      if (const std::optional<Dimensions> launch = operation.dimensions(problem, entry.config))
        require_launchable(*launch, device);
      return "";
    }
  } catch (const InputError&) {
    // Its launch expressions fail at this size, or exceed the GPU's limits.
  }
  return "cannot be launched at this size";
}

struct Candidate {
  Match match;
  bool other_objective;
  double distance;
  const std::string* origin;
  const Entry* entry;
};

/// Asking whether an entry is stale may compile it, so the search stops at the first fresh one.
/// The choice has no entry if none is valid.
Choice first_usable(const std::vector<Candidate>& ranked, const Operation& operation,
                    const Problem& limited, const DeviceInfo& device, std::size_t default_limit,
                    const std::vector<Space>& spaces) {
  Choice choice;
  for (const auto& [match, other_objective, distance, origin, entry] : ranked) {
    if (choice.entry && match != choice.match) break;
    const Entry& stored =
        entry->own.empty() || admitted(spaces, entry->config) ? *entry : entry->own.front();
    const Config config =
        distance == 0 ? stored.config
                      : operation.rescale(stored.config, limited,
                                          entry->problem.limited_by_default(default_limit), device);
    if (!admitted(spaces, config)) continue;
    if (!is_stale(stored, operation, device)) return {config, match, false, *origin, stored};
    if (!choice.entry) choice = {config, match, true, *origin, stored};
  }
  return choice;
}

/// What should run in place of the winner of another problem or device, if anything should.
std::optional<Choice> reconsider(const Choice& closest, const UntunedCall& call,
                                 bool architecture_tuned) {
  if (const std::optional<Config> library = call.vendor_library(); library && !architecture_tuned) {
    return Choice{.config = *library,
                  .passed_over = "nothing like it was tuned on " + call.device.architecture()};
  }
  // A library that has won adapts to other shapes by itself. The models know nothing of energy.
  if (closest.entry && (call.operation.is_vendor_library(closest.config) ||
                        closest.entry->problem.objective == Objective::energy))
    return std::nullopt;
  const std::optional<Config> fastest =
      call.fastest_by_model(closest.entry ? std::optional(closest.config) : std::nullopt);
  if (!fastest || fastest == closest.config) return std::nullopt;
  Choice choice = {.config = *fastest, .match = closest.match};
  if (closest.entry) {
    choice.passed_over =
        "a model expects it to be faster than the winner for " + to_string(closest.entry->problem);
  }
  return choice;
}

/// A user with no home, as in many containers, has no store, and needs none to run a kernel.
std::optional<std::filesystem::path> own_folder(const DeviceInfo& device) try {
  return default_folder(device);
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace

std::vector<NamedStore> load_stores(const std::string& named_file, const DeviceInfo& device) {
  std::vector<NamedStore> stores;
  if (!named_file.empty()) stores.push_back({named_file, load_store(named_file)});
  if (const auto own = own_folder(device))
    stores.push_back({own->string(), load_own_store(*own, device)});
  for (const auto& [path, text] : shipped_results()) {
    stores.push_back({"built-in " + path, parse_store(text, path)});
  }
  return stores;
}

Choice look_up(const std::vector<NamedStore>& stores, const Operation& operation,
               const Problem& problem, const DeviceInfo& device, std::size_t default_limit,
               const std::vector<std::string>& variants, const Arguments* call) {
  const Problem limited = problem.limited_by_default(default_limit);
  std::vector<Space> spaces = operation.spaces(limited, device);
  if (!variants.empty()) spaces = select(std::move(spaces), {variants}, device.name);
  std::vector<Candidate> ranked;
  bool architecture_tuned = false;
  std::string passed_over;
  std::vector<Config> rejected_defaults;
  for (const auto& [origin, store] : stores) {
    for (const Entry& entry : store.entries) {
      if (entry.problem.op != problem.op || entry.problem.is_users() != problem.is_users())
        continue;
      // A winner for time may stand in for one for energy, but never the other way round.
      const bool other_objective = entry.problem.objective != problem.objective;
      if (other_objective && problem.objective == Objective::time) continue;
      const std::string objection =
          problem.is_users() ? objection_to(entry, operation, problem, device) : "";
      if (!objection.empty()) {
        passed_over = fmt::format("the winner for {} {}", to_string(entry.problem), objection);
        if (entry.default_rejected && entry.kernel && operation.owns(entry))
          rejected_defaults.push_back(entry.kernel.value().default_config);
        continue;
      }
      const double distance = operation.distance(problem, entry.problem) +
                              placement_distance(problem, entry.problem, device, default_limit);
      Match match = distance == 0 && !other_objective ? Match::exact : Match::nearest;
      if (store.device.name != device.name) match = Match::other_device;
      if (!std::isfinite(distance)) continue;
      ranked.push_back({match, other_objective, distance, &origin, &entry});
      architecture_tuned = architecture_tuned || store.device.architecture == device.architecture();
    }
  }
  std::ranges::stable_sort(ranked, {}, [](const Candidate& one) {
    return std::tuple(one.match, one.other_objective, one.distance);
  });

  Choice choice = first_usable(ranked, operation, limited, device, default_limit, spaces);
  const auto* const matrices = dynamic_cast<const MatrixOperation*>(&operation);
  if (matrices != nullptr && !problem.streamed() && choice.match != Match::exact) {
    const Arguments arguments = call != nullptr ? *call : matrices->arguments(problem);
    if (const std::optional<Choice> better =
            reconsider(choice, {*matrices, limited, arguments, device, spaces}, architecture_tuned))
      return *better;
  }
  if (choice.entry) return choice;
  const Config usual = default_config(operation, limited, device, {variants});
  if (std::ranges::count(rejected_defaults, usual) > 0) {
    throw InputError(fmt::format("{}, and its default ({}) was rejected: tune {}", passed_over,
                                 format_values(usual), to_string(problem)));
  }
  return {.config = usual, .passed_over = passed_over};
}

bool has_changed(const Entry& entry, const Operation& operation) {
  if (!entry.fingerprint) return entry.source_hash != operation.source_hash(entry.config);
  // The entry may have been edited by hand, and a dry run takes only what is valid.
  const Problem& problem = entry.problem;
  if (problem.shape.empty() || std::ranges::min(problem.shape) < 1) return true;
  DeviceInfo device = entry.fingerprint->capability > 0 ? assumed_gpu() : DeviceInfo();
  device.capability = entry.fingerprint->capability;
  device.shared_bytes_per_block = std::numeric_limits<std::size_t>::max();
  return !admitted(operation.spaces(problem, device), entry.config) ||
         !entry.fingerprint->matches(operation.dry_run(problem, entry.config));
}

bool is_stale(const Entry& entry, const Operation& operation, const DeviceInfo& device) {
  return entry.toolchain != device.toolchain() || has_changed(entry, operation);
}

std::string_view to_string(Match match) {
  switch (match) {
    case Match::exact:
      return "exact";
    case Match::nearest:
      return "nearest";
    case Match::other_device:
      return "other-device";
    case Match::fallback:
      break;
  }
  return "default";
}

}  // namespace tilewright
