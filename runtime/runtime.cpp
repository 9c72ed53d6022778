#include "runtime/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "device/callers_work.hpp"
#include "io/stopwatch.hpp"
#include "runtime/core/alignment.cuh"
#include "runtime/core/file_overlap.hpp"
#include "tilewright/error.hpp"

namespace tilewright::detail {

Runtime::Runtime(const ContextOptions& options, std::unique_ptr<Device> device)
    : named_store_(options.configs),
      device_(std::move(device)),
      selector_(options, device_->info()),
      budget_(*device_, options.memory_limit) {}

Runtime& Runtime::of(Context& context) { return *context.runtime_; }

Run Runtime::run(const MatrixOperation& operation, std::string_view dtype,
                 const Arguments& arguments, OptionalStream callers_stream) {
  if (elements(arguments.output()) == 0) return {};
  const DeviceInfo& info = device_->info();
  if (info.is_gpu() && !callers_stream) await_default_stream_elsewhere(info.index);
  if (!info.is_gpu() && callers_stream)
    await_cuda_stream(*std::exchange(callers_stream, std::nullopt));

  const DeviceScope scope(info);
  const CallKey call = describe(operation, dtype, arguments);
  if (!info.is_gpu() || call.placement.access[arguments.output_index()] != Access::resident)
    require_apart_in_files(arguments);
  const OptionalCapture capture = callers_stream ? Capture::of(*callers_stream) : std::nullopt;
  if (call.place() == Place::device) {
    return run_resident(recall_or_prepare(call, arguments, capture), arguments, callers_stream,
                        capture);
  }
  if (capture) {
    throw InputError(fmt::format(
        "{} can be captured in a CUDA graph only with every operand in the memory of {}, and "
        "aligned to its elements' size",
        operation.name(), info.name));
  }
  if (!operation.can_stream(call.sides)) return run_on_host(call, arguments, callers_stream);
  return run_streamed(call, recall_or_prepare(call, arguments, capture), arguments, callers_stream);
}

CallKey Runtime::describe(const MatrixOperation& operation, std::string_view dtype,
                          const Arguments& arguments) const {
  CallKey call = {&operation, dtype, operation.sides(arguments), {}};
  const int alignment = operation.alignment_of(dtype);
  for (int i = 0; i < arguments.size(); ++i) {
    call.placement.access[i] = access_to(arguments[i], alignment);
    call.placement.column_major[i] = arguments[i].column_major;
  }
  if (!device_->info().is_gpu() && !operation.can_stream(call.sides))
    call.placement.access.fill(Access::resident);
  if (call.place() != Place::device) return call;
  for (int i = 0; i < arguments.size(); ++i)
    call.aligned[i] = rows_aligned(arguments[i], arguments[i].type.bytes);
  return call;
}

Access Runtime::access_to(const ArrayArgument& matrix, int alignment) const {
  if (elements(matrix) == 0) return Access::resident;
  // The CPU reaches any memory, so only a limit asks it to work through slots.
  if (!device_->info().is_gpu()) return budget_.users_limit() ? Access::copied : Access::resident;
  // A kernel moves an element whole, and std::complex promises only half that alignment. The
  // pipeline's copies put such data into aligned slots.
  const bool aligned = bytes_past(matrix.data, alignment) == 0;
  return std::max(device_->access_to(matrix.data, span_bytes(matrix, matrix.type.bytes)),
                  aligned ? Access::resident : Access::copied);
}

const PreparedCall& Runtime::recall_or_prepare(const CallKey& call, const Arguments& arguments,
                                               const OptionalCapture& capture) {
  if (const PreparedCall* const known = cache_.find(call, capture)) return *known;
  if (!capture) cache_.trim();
  return cache_.add(
      call, Preparer{*device_, selector_, budget_, cache_}.prepare(call, arguments, capture));
}

Run Runtime::run_resident(const PreparedCall& prepared, Arguments arguments,
                          OptionalStream callers_stream, const OptionalCapture& capture) {
  Stream& stream = device_->callers_stream(callers_stream.value_or(nullptr));
  Scratch* scratch = nullptr;
  if (const std::size_t bytes = prepared.working_bytes(); bytes > 0) {
    scratch = capture ? &cache_.scratch().of_graph(*capture, bytes) : &cache_.scratch().own(bytes);
    arguments.scratch = row_of_bytes(scratch->begin_use(stream), bytes);
  }
  if (capture) prepared.executable->share_with(*capture);

  Run run = prepared.run;
  loads_ = {};
  const Stopwatch wall;
  try {
    prepared.executable->run(arguments, stream);
    if (callers_stream && scratch != nullptr) scratch->end_use(stream);
    if (callers_stream && !capture && prepared.table_bytes > 0) cache_.table_readers().add(stream);
  } catch (const Error&) {
    // The kernels before the one that failed may be running.
    if (!capture) stream.synchronize();
    throw;
  }
  if (callers_stream) return run;
  stream.synchronize();
  run.seconds = wall.seconds();
  return run;
}

Run Runtime::run_streamed(const CallKey& call, const PreparedCall& prepared,
                          const Arguments& arguments, OptionalStream callers_stream) {
  Executable& executable = *prepared.executable;
  Run run = prepared.run;
  try {
    for (int i = 0; i < arguments.size(); ++i) {
      if (device_->info().is_gpu() && call.placement.access[i] == Access::copied)
        await_owner_elsewhere(device_->info().index, arguments[i].data);
    }
    const Stopwatch wall;
    executable.run(arguments, device_->callers_stream(callers_stream.value_or(nullptr)));
    run.seconds = wall.seconds();
  } catch (...) {
    if (!prepared.keeps_slots) executable.release_slots();
    throw;
  }
  if (!prepared.keeps_slots) executable.release_slots();
  loads_ = executable.streamer().loads();
  run.bottleneck = to_string(loads_.bottleneck());
  return run;
}

Run Runtime::run_on_host(const CallKey& call, const Arguments& arguments,
                         OptionalStream callers_stream) {
  const ArrayArgument& output = arguments.output();
  const Access access = device_->access_to(output.data, span_bytes(output, output.type.bytes));
  if (access != Access::mapped && access != Access::staged) {
    throw InputError(fmt::format(
        "{} of {} needs the matrix in host memory, or aligned to its elements' size on {}",
        call.operation->name(), format_shape(call.operation->shape_of(arguments)),
        device_->info().name));
  }
  device_->callers_stream(callers_stream.value_or(nullptr)).synchronize();
  if (!host_) {
    host_ = std::make_unique<Runtime>(ContextOptions{.device = cpu_device, .configs = named_store_},
                                      open_cpu(describe_device(cpu_device)));
  }
  Run run = host_->run(*call.operation, call.dtype, arguments, {});
  host_->release_memory();  // Its scratch is the host's memory, which nobody budgeted for.
  run.peak_bytes = 0;
  return run;
}

}  // namespace tilewright::detail
