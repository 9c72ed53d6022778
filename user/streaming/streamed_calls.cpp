#include "user/streaming/streamed_calls.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "device/callers_work.hpp"
#include "io/stopwatch.hpp"
#include "runtime/core/file_overlap.hpp"
#include "user/streaming/choice.hpp"
#include "user/streaming/rehearsal.hpp"

namespace tilewright {
namespace {

using detail::StreamArgument;

Matrix bytes_in(const StreamArgument& array) {
  return row_of_bytes(const_cast<void*>(array.data), array.count * array.element_bytes);
}

void require_suitable(const StreamArgument& given, const DeclaredArray& array) {
  if (!given.is_array)
    throw InputError(fmt::format("{} is an array: pass it with its length, as a span", array.name));
  if (given.count == 0) throw InputError(array.name + " is empty");
  require_well_formed(bytes_in(given), array.name, 1);
  if (given.is_const && array.use != Use::read) {
    throw InputError(
        fmt::format("{} is read-only, and the kernel may write to it: make the "
                    "kernel's pointer const, or pass memory that can be written",
                    array.name));
  }
  const Index bytes = bytes_in(given).cols;
  if (array.element_bytes > 0 && (array.elements > 0 ? bytes != array.elements * array.element_bytes
                                                     : bytes % array.element_bytes != 0)) {
    throw InputError(fmt::format("{} has {} bytes, and its Size is {} elements of {}", array.name,
                                 bytes, array.elements, array.element_bytes));
  }
}

}  // namespace

StreamedCalls::Placed StreamedCalls::place(std::span<const StreamArgument> arguments,
                                           const Signature& signature) const {
  std::vector<NamedType> types;
  for (const StreamArgument& argument : arguments) types.push_back({"", argument.type});
  require_matching(signature, types);

  SlabLayout layout = kernel_.declared_layout();
  const std::vector<std::size_t> positions = layout.bind(signature);
  if (std::ranges::count_if(arguments, &StreamArgument::is_array) > std::ssize(positions))
    throw InputError("an array is passed where the kernel takes no pointer");
  Device& device = runtime_.device();
  Placed placed = {layout.arrays};
  std::vector<ArrayArgument> on_host;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const StreamArgument& given = arguments[positions[i]];
    DeclaredArray& array = placed.arrays[i];
    require_suitable(given, array);
    for (std::size_t other = 0; other < i; ++other) {
      const bool either_is_written =
          array.use != Use::read || placed.arrays[other].use != Use::read;
      if (either_is_written && overlap(bytes_in(given), bytes_in(arguments[positions[other]]), 1)) {
        throw InputError(
            fmt::format("{} overlaps {}, and one of them is written: give each memory of its own",
                        array.name, placed.arrays[other].name));
      }
    }
    if (array.element_bytes == 0) array.element_bytes = static_cast<Index>(given.element_bytes);
    array.elements = bytes_in(given).cols / array.element_bytes;
    placed.access.at(i) = device.info().is_gpu()
                              ? device.access_to(given.data, bytes_in(given).cols)
                              : Access::copied;
    array.is_resident = placed.access.at(i) == Access::resident;
    if (!array.is_resident) on_host.push_back({bytes_in(given), opaque_type(1), array.use});
  }
  require_apart_in_files(on_host);
  return placed;
}

void StreamedCalls::prepare(const Placed& placed, std::size_t limit) {
  streamed_.reset();
  rehearsed_scalars_.reset();
  const DeviceInfo& info = runtime_.device().info();
  const UserKernel sized = kernel_.with_arrays(placed.arrays);
  Problem problem = sized.problem();
  problem.data =
      std::ranges::count(placed.access, Access::staged) > 0 ? Place::pageable : Place::pinned;
  problem.memory_limit = runtime_.users_limit();
  problem.objective = runtime_.objective();
  const Choice choice =
      look_up_streamed(load_stores(runtime_.named_store(), info), sized, problem, info, limit);
  streamed_ = sized.load_streamed(choice.config, limit, placed.access, runtime_.device());
  run_ = detail::report(choice, streamed_->plan().peak_bytes());
  placed_ = placed;
}

Run StreamedCalls::run(std::span<const StreamArgument> arguments, const LoadedKernel& resident,
                       const std::vector<std::string>& constants) {
  Device& device = runtime_.device();
  if (device.info().is_gpu()) await_default_stream_elsewhere(device.info().index);
  const DeviceScope scope(device.info());
  const Placed placed = place(arguments, resident.signature);
  device.synchronize();

  // The limit is for the context as a whole, so the memory that it has cached is freed first.
  if (runtime_.held_bytes() > 0) runtime_.release_memory();
  const std::size_t limit =
      runtime_.users_limit() ? *runtime_.users_limit() : default_memory_limit(device.free_bytes());
  if (!streamed_ || placed != placed_ || run_.peak_bytes > limit) prepare(placed, limit);
  // The slots are freed when the call ends, because the context could not free them later.
  const auto release = [](StreamedKernel* kernel) { kernel->release_slots(); };
  const std::unique_ptr<StreamedKernel, decltype(release)> slots(streamed_.get(), release);
  copy_variables(resident, streamed_->kernel(), constants, device);

  SlabArguments call = {streamed_->arguments(), {}};
  std::string scalars;
  for (int array = 0; const StreamArgument& argument : arguments) {
    call.values.push_back(const_cast<void*>(argument.data));
    if (!argument.is_array) {
      scalars.append(static_cast<const char*>(argument.data), argument.type.bytes);
      continue;
    }
    if (device.info().is_gpu() && placed.access.at(array) == Access::copied)
      await_owner_elsewhere(device.info().index, argument.data);
    call.arrays[array++].data = call.values.back();
  }
  if (rehearsed_scalars_ != scalars) {
    Rehearsal(*streamed_, constants, [&](const Range& /*blocks*/) { return call; }).run();
    rehearsed_scalars_ = scalars;
  }

  const Stopwatch wall;
  streamed_->run_over_old_contents(call);
  Run run = run_;
  run.seconds = wall.seconds();
  run.bottleneck = to_string(streamed_->loads().bottleneck());
  return run;
}

}  // namespace tilewright
