#pragma once

#include <memory>
#include <optional>

#include "device/context_fence.hpp"
#include "device/gpu_kernel.hpp"
#include "runtime/core/operation.hpp"

namespace tilewright {

/// Times a job on a GPU between two CUDA events. A gate holds the stream until both events and the
/// job are queued, so the time that the host takes to launch is not in the figure.
class EventClock {
 public:
  explicit EventClock(Device& gpu);

  /// The job must have run before: loading a module would wait for the gate. With `all_streams`,
  /// the gate and the events hold for every stream of the CUDA context.
  double milliseconds(const Job& job, Stream& stream, bool all_streams);
  /// How long the host took to enqueue the last job.
  double host_milliseconds() const { return host_ms_; }

 private:
  GpuKernel gate_;
  Memory flag_;
  std::unique_ptr<Event> start_;
  std::unique_ptr<Event> stop_;
  std::optional<ContextFence> fence_;
  double host_ms_ = 0;
};

KernelSource stream_gate_source();

}  // namespace tilewright
