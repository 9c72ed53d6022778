#include "tuner/measure/event_clock.hpp"

#include <atomic>

#include "device/cuda_check.hpp"
#include "io/stopwatch.hpp"
#include "tuner/embedded.hpp"

namespace tilewright {

KernelSource stream_gate_source() {
  const std::string file = "tuner/measure/stream_gate.cuh";
  return {"stream_gate", file, with_includes(file, tuner_files()), {}};
}

EventClock::EventClock(Device& gpu)
    : gate_(stream_gate_source(), gpu.info()),
      flag_(allocate_pinned(sizeof(int))),
      start_(gpu.create_timed_event()),
      stop_(gpu.create_timed_event()) {}

double EventClock::milliseconds(const Job& job, Stream& stream, bool all_streams) {
  if (all_streams && !fence_) fence_.emplace();
  const std::atomic_ref open(*reinterpret_cast<int*>(flag_.get()));
  void* flag_on_device = nullptr;
  check(cudaHostGetDevicePointer(&flag_on_device, flag_.get(), 0), "cudaHostGetDevicePointer");

  open = 0;
  gate_.launch(stream, {.blocks = 1, .threads = 1}, flag_on_device);
  stream.record(*start_);
  if (all_streams) fence_->fork(stream);
  const Stopwatch host;
  job(stream);
  host_ms_ = host.milliseconds();
  if (all_streams) fence_->join(stream);
  stream.record(*stop_);
  open = 1;
  stream.synchronize();
  return 1e3 * stop_->seconds_since(*start_);
}

}  // namespace tilewright
