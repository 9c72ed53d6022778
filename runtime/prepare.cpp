#include "runtime/prepare.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "tilewright/error.hpp"

namespace tilewright::detail {
namespace {

/// A copy that is never freed. There are only as many as there are configurations in use.
std::string_view interned(const std::string& text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return *texts->insert(text).first;
}

}  // namespace

Run report(const Choice& choice, std::size_t peak_bytes) {
  return {.variant = interned(choice.config.variant),
          .config = interned(format_values(choice.config)),
          .match = choice.match,
          .stale = choice.stale,
          .peak_bytes = peak_bytes};
}

PreparedCall Preparer::prepare(const CallKey& call, const Arguments& arguments,
                               const OptionalCapture& capture) const {
  const MatrixOperation& operation = *call.operation;
  Problem problem = {operation.name(), std::string(call.dtype), operation.shape_of(arguments),
                     call.place(), budget.users_limit()};
  problem.axes = operation.axes_of(arguments);
  // A streamed plan may use the whole limit, which is for the context as a whole.
  if (problem.streamed()) cache.release_memory();

  const KernelParams params = operation.bind(arguments);
  std::vector<std::string> variants = selector.usable_variants(operation, problem, params);
  bool users_limit = problem.memory_limit.has_value();
  bool holds_other_memory = cache.held_bytes() > 0;
  // Most resident calls allocate nothing, so they skip the slow query for free memory.
  std::size_t limit = users_limit          ? *problem.memory_limit
                      : problem.streamed() ? budget.default_limit()
                                           : device.info().total_bytes;
  while (true) {
    const Problem limited = problem.limited_by_default(limit);
    Choice choice;
    try {
      choice = selector.choose(operation, problem, limit, variants, arguments);
    } catch (const InputError&) {
      if (users_limit) throw;
      throw OutOfMemory(
          fmt::format("{} has no room for even the smallest plan of {}: free some of its memory",
                      device.info().name, problem.op));
    }
    const std::size_t table = operation.table(choice.config).size();
    const std::size_t working =
        problem.streamed() ? operation.plan(limited, choice.config, call.placement)->peak_bytes()
                           : operation.variant(choice.config.variant)
                                 .scratch_for(choice.config, params, operation.bytes_of(call.dtype))
                                 .within(limit - table);
    const std::size_t asked = table + working;
    // These views may need more scratch than the dense matrices that the choice was made for.
    if (asked > limit && problem.streamed()) {
      const std::string message =
          fmt::format("{} needs {} on {} for these views", to_string(limited), exact_bytes(asked),
                      device.info().name);
      if (users_limit) throw InputError(message + ": raise the memory limit");
      throw OutOfMemory(message + ": free some of its memory");
    }
    if (asked > limit) {
      std::erase(variants, choice.config.variant);
      continue;
    }
    try {
      PreparedCall prepared = {nullptr, report(choice, asked), table};
      if (problem.streamed()) {
        prepared.executable =
            std::make_shared<Executable>(operation, limited, choice.config, device, call.placement);
        budget.decide_on_slots(prepared, limit);
      } else {
        prepared.executable = cache.load_resident(call, problem, choice.config, working, capture);
      }
      return prepared;
    } catch (const OutOfMemory&) {
      cache.release_memory();
      if (std::exchange(holds_other_memory, false)) continue;
      if (asked == 0) throw;
    } catch (const Error&) {
      // cuBLAS may be chosen, and yet be missing from this machine.
      if (!operation.is_vendor_library(choice.config)) throw;
      std::erase(variants, choice.config.variant);
      continue;
    }
    limit = std::min(asked / 4 * 3, budget.default_limit());
    problem.memory_limit = limit;
    users_limit = false;
  }
}

}  // namespace tilewright::detail
