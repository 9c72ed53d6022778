#include "python/bindings/host_launch.hpp"

#include <fmt/format.h>

#include <cstring>

#include "device/capture.hpp"
#include "runtime/core/file_overlap.hpp"

namespace tilewright::bindings {

HostLaunch::HostLaunch(std::shared_ptr<Loaded> loaded, std::size_t memory_limit)
    : loaded_(std::move(loaded)), memory_limit_(memory_limit) {}

void HostLaunch::run(const Call& call, Packed& packed, CUstream_st* callers_stream) {
  const std::scoped_lock lock(loaded_->one_caller);
  const DeviceScope scope(loaded_->device->info());
  if (Capture::of(callers_stream))
    throw InputError("a CUDA graph can capture a launch only if all its arrays are on the GPU");
  loaded_->can_stream ? stream(call, packed) : copy_whole(call, packed, callers_stream);
}

void HostLaunch::stream(const Call& call, const Packed& packed) {
  if (!streamed_) {
    context_.emplace(
        ContextOptions{.device = loaded_->device->info().index, .memory_limit = memory_limit_});
    streamed_.emplace(detail::Runtime::of(*context_), kernel_of(loaded_->document));
  }
  std::vector<detail::StreamArgument> arguments;
  for (std::size_t i = 0; i < call.arrays.size(); ++i) {
    const ArgumentType& type = loaded_->parameters[i].type;
    if (const std::optional<Array>& array = call.arrays[i]; array && type.is_pointer) {
      arguments.push_back({array->data, type, true, !array->writable,
                           static_cast<std::size_t>(array->elements()),
                           static_cast<std::size_t>(array->element_bytes)});
    } else {
      arguments.push_back({packed.addresses[i], type});
    }
  }
  streamed_->run(arguments, loaded_->kernel, loaded_->constants);
}

// Nothing says how the grid touches the arrays, so any block may need all of each.
void HostLaunch::copy_whole(const Call& call, Packed& packed, CUstream_st* callers_stream) {
  const std::vector<NamedParameter>& parameters = loaded_->parameters;
  const auto bytes_of = [&](std::size_t i) {
    return row_of_bytes(call.arrays[i]->data, call.arrays[i]->bytes());
  };
  std::vector<std::size_t> on_host;
  std::vector<ArrayArgument> host_arrays;
  std::size_t total = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<Array>& array = call.arrays[i];
    if (!array || !parameters[i].type.is_pointer || array->gpu != cpu_device || array->bytes() == 0)
      continue;
    for (const std::size_t other : on_host) {
      if ((parameters[i].points_at_const && parameters[other].points_at_const) ||
          !overlap(bytes_of(i), bytes_of(other), 1))
        continue;
      throw InputError(fmt::format("{} overlaps {} on the host: give each memory of its own",
                                   parameters[i].label, parameters[other].label));
    }
    on_host.push_back(i);
    host_arrays.push_back(
        {bytes_of(i), opaque_type(1), parameters[i].points_at_const ? Use::read : Use::update});
    total += array->bytes();
  }
  require_apart_in_files(host_arrays);
  if (memory_limit_ > 0 && total > memory_limit_) {
    throw InputError(fmt::format(
        "the arrays on the host take {}, and the limit is {}: give the Kernel a split and a "
        "split_grid, so that they can be streamed",
        format_bytes(total), format_bytes(memory_limit_)));
  }

  Device& device = *loaded_->device;
  Stream& stream = device.callers_stream(callers_stream);
  std::map<std::size_t, Memory> copies;
  for (const std::size_t i : on_host) {
    const Array& array = *call.arrays[i];
    void* const copy = (copies[i] = device.allocate(array.bytes(), Place::device)).get();
    stream.copy({copy, array.data, array.bytes()});
    std::memcpy(packed.addresses[i], static_cast<const void*>(&copy), sizeof(copy));
  }
  loaded_->kernel.launch(stream, packed.addresses.data());
  for (const auto& [i, copy] : copies) {
    if (!parameters[i].points_at_const)
      stream.copy({call.arrays[i]->data, copy.get(), call.arrays[i]->bytes()});
  }
  stream.synchronize();
}

}  // namespace tilewright::bindings
