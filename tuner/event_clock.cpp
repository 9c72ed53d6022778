#include "tuner/event_clock.hpp"

#include <atomic>

#include "device/cuda_check.hpp"
#include "tuner/embedded.hpp"

namespace tilewright {
namespace {

std::shared_ptr<CUevent_st> timing_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "cudaEventCreate");
  return {event, cudaEventDestroy};
}

}  // namespace

KernelSource stream_gate_source() {
  const std::string file = "tuner/stream_gate.cuh";
  return {"stream_gate", file, with_includes(file, tuner_files()), {}};
}

EventClock::EventClock(const DeviceInfo& gpu)
    : gate_(stream_gate_source(), gpu),
      flag_(allocate_pinned(sizeof(int))),
      start_(timing_event()),
      stop_(timing_event()) {}

double EventClock::milliseconds(const Job& job, Stream& stream) {
  const std::atomic_ref open(*reinterpret_cast<int*>(flag_.get()));
  void* flag_on_device = nullptr;
  check(cudaHostGetDevicePointer(&flag_on_device, flag_.get(), 0), "cudaHostGetDevicePointer");

  open = 0;
  gate_.launch(stream, {.blocks = 1, .threads = 1}, flag_on_device);
  check(cudaEventRecord(start_.get(), stream.handle()), "cudaEventRecord");
  job(stream);
  check(cudaEventRecord(stop_.get(), stream.handle()), "cudaEventRecord");
  open = 1;
  stream.synchronize();

  float elapsed = 0;
  check(cudaEventElapsedTime(&elapsed, start_.get(), stop_.get()), "cudaEventElapsedTime");
  return elapsed;
}

}  // namespace tilewright
