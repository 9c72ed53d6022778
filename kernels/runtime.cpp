#include "kernels/runtime.hpp"

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <set>

#include "io/stopwatch.hpp"

namespace tilewright::detail {
namespace {

constexpr std::size_t most_remembered_calls = 4096;

/// A copy that is never freed. There are only as many as there are configurations in use.
std::string_view lasting(const std::string& text) {
  static std::mutex mutex;
  static auto* const texts = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return *texts->insert(text).first;
}

}  // namespace

Runtime::Runtime(const ContextOptions& options)
    : memory_limit_(options.memory_limit),
      device_(open_device(describe_device(options.device))),
      stores_(load_stores(options.configs, device())) {}

Runtime& Runtime::of(Context& context) { return *context.runtime_; }

Run Runtime::run(Call call, const Operands& operands, OptionalStream callers_stream) {
  if (elements(operands.c) == 0) return {};
  const DeviceScope scope(device());
  call.data = place_of(operands, element_bytes(call.dtype));
  Prepared prepared = recall_or_prepare(call);

  Stream& stream = device_->callers_stream(callers_stream.value_or(nullptr));
  const Stopwatch wall;
  prepared.routine->run(operands, stream);
  if (!callers_stream || call.data != Place::device || !device().is_gpu()) {
    stream.synchronize();
    prepared.run.seconds = wall.seconds();
  }
  return prepared.run;
}

Place Runtime::place_of(const Operands& operands, int element_bytes) const {
  // The CPU reaches any memory, so only a limit asks it to work through slots.
  if (!device().is_gpu()) return memory_limit_ == 0 ? Place::device : Place::pageable;
  Place farthest = Place::device;
  for (const Matrix& matrix : {operands.a, operands.b, operands.c}) {
    if (elements(matrix) == 0) continue;
    farthest = std::max(farthest, device_->place_of(matrix.data));
    // A kernel moves an element whole, and std::complex promises only half that alignment. The
    // pipeline's copies put such data into aligned slots.
    if (reinterpret_cast<std::uintptr_t>(matrix.data) % element_bytes != 0) {
      farthest = std::max(farthest, Place::pinned);
    }
  }
  return farthest;
}

Runtime::Prepared Runtime::recall_or_prepare(const Call& call) {
  if (const auto known = calls_.find(call); known != calls_.end()) return known->second;
  if (calls_.size() == most_remembered_calls) calls_.clear();
  if (call.data == Place::device) return calls_[call] = prepare(call, memory_limit_);

  // The limit is for the context as a whole, so only one call's slots exist at a time. Slots that
  // the user never budgeted for go back when the call ends.
  std::erase_if(calls_, [](const auto& known) { return known.first.data != Place::device; });
  if (memory_limit_ == 0) return prepare(call, default_memory_limit(device_->free_bytes()));
  return calls_[call] = prepare(call, memory_limit_);
}

Runtime::Prepared Runtime::prepare(const Call& call, std::size_t limit) {
  Problem problem = {.op = call.operation->name(),
                     .dtype = std::string(call.dtype),
                     .shape = {call.sides.begin(), call.sides.begin() + call.side_count},
                     .data = call.data};
  if (memory_limit_ != 0) problem.memory_limit = memory_limit_;
  const Choice choice = look_up(stores_, *call.operation, problem, device(), limit);

  // A resident routine serves any shape, and stays loaded because its launches may be in flight.
  std::shared_ptr<Routine> unshared;
  std::shared_ptr<Routine>& routine =
      problem.streamed()
          ? unshared
          : resident_routines_[problem.op + problem.dtype + to_string(choice.config)];
  if (!routine) {
    routine = std::make_shared<Routine>(*call.operation, problem.limited_by_default(limit),
                                        choice.config, *device_);
  }
  return {routine,
          {.variant = lasting(choice.config.variant),
           .config = lasting(format_values(choice.config)),
           .match = choice.match,
           .stale = choice.stale,
           .peak_bytes = routine->peak_bytes()}};
}

}  // namespace tilewright::detail
