#include "runtime/executable.hpp"

#include <algorithm>
#include <limits>

#include "device/gpu_kernel.hpp"
#include "device/host_threads.hpp"

namespace tilewright {
namespace {

/// A variant with no source runs on the CPU.
Launch load(const Variant& variant, const Config& config, int bytes,
            const std::optional<KernelSource>& source, const DeviceInfo& device) {
  if (!source) {
    return [run = variant.run_on_host, config, bytes](const KernelParams& params, Stream& stream) {
      stream.call([=] {
        const OpenMpScope threads;
        run(config, params, bytes);
      });
    };
  }
  return
      [kernel = GpuKernel(*source, device), geometry_of = variant.geometry, launch = variant.launch,
       config, bytes, device](const KernelParams& params, Stream& stream) {
        const Geometry geometry = geometry_of(config, params, bytes);
        launch != nullptr ? launch(kernel, geometry, params, device, stream)
                          : kernel.launch(stream, geometry, params.bytes());
      };
}

Matrix keep(std::span<const std::byte> table, Device& device, Arena& arena) {
  if (table.empty()) return {};
  std::byte* const copy = arena.allocate(table.size());
  // The CPU reads the operation's own table. That counts against the limit all the same, through
  // the allocation above, whose pages are never touched.
  if (!device.info().is_gpu())
    return row_of_bytes(const_cast<std::byte*>(table.data()), table.size());
  const std::unique_ptr<Stream> stream = device.create_stream("tilewright table");
  stream->copy({.to = copy, .from = table.data(), .row_bytes = table.size()});
  stream->synchronize();
  return row_of_bytes(copy, table.size());
}

std::shared_ptr<const Launch> make_launch(const MatrixOperation& operation, const Problem& problem,
                                          const Config& config, const DeviceInfo& device,
                                          const Placement& placement, const Matrix& kept) {
  const auto load_step = [&](const Variant& step, const Config& values) {
    std::optional<KernelSource> source;
    if (step.on_gpu())
      operation.specialise(source.emplace(operation.source(step, values, problem)), placement);
    return load(step, values, operation.bytes_of(problem.dtype), source, device);
  };
  const auto unload = [index = device.index](const Launch* launch) {
    release_on(index, [launch] { delete launch; });
  };
  return {new Launch(operation.assemble({config, operation.params(problem), problem.dtype, device,
                                         load_step, problem.streamed()},
                                        kept)),
          unload};
}

}  // namespace

Executable::Executable(const MatrixOperation& operation, const Problem& problem,
                       const Config& config, Device& device, const Placement& placement)
    : operation_(operation),
      device_(device),
      limit_(problem.memory_limit.value_or(std::numeric_limits<std::size_t>::max())),
      table_(std::make_shared<Arena>(device, limit_)),

      launch_(make_launch(operation, problem, config, device.info(), placement,
                          keep(operation.table(config), device, *table_))) {
  if (!problem.streamed()) return;
  plan_ = operation.plan(problem, config, placement);
  const auto launch_step = [this](const Arguments& tiles, Stream& stream) {
    (*launch_)(operation_.bind(tiles), stream);
  };
  const auto is_set = [&](const char* name) {
    return config.values.contains(name) && config[name] == 1;
  };
  streamer_.emplace(*plan_, allocate(plan_->peak_bytes()), launch_step, device,
                    Streamer::Options{placement.access, is_set("pin"), is_set("gather")});
}

Executable::Executable(const MatrixOperation& operation, const Problem& problem,
                       const Config& config, Device& device)
    : Executable(operation, problem, config, device, Placement::of(problem.data, device.info())) {
  const std::size_t bytes =
      problem.streamed() ? 0 : operation.peak_bytes(problem, config) - table_->peak_bytes();
  if (bytes > 0) scratch_ = row_of_bytes(allocate(bytes), bytes);
}

// All slots are one allocation, because the driver rounds each up to 2 MiB.
std::byte* Executable::allocate(std::size_t bytes) {
  Arena arena(device_, limit_ - table_->peak_bytes());
  std::byte* const memory = arena.allocate(bytes);
  arena_.emplace(std::move(arena));
  return memory;
}

void Executable::allocate_slots() {
  if (!arena_) streamer().move_slots_to(allocate(plan_->peak_bytes()));
}

void Executable::share_with(const Capture& capture) const {
  capture.keep_code(launch_);
  if (table_->peak_bytes() > 0) capture.keep_memory(table_);
}

void Executable::run(const Arguments& arguments, Stream& stream) {
  if (streamer_) {
    stream.synchronize();
    streamer_->run(arguments);
  } else if (scratch_.data == nullptr) {
    (*launch_)(operation_.bind(arguments), stream);
  } else {
    Arguments with_scratch = arguments;
    with_scratch.scratch = scratch_;
    (*launch_)(operation_.bind(with_scratch), stream);
  }
}

}  // namespace tilewright
