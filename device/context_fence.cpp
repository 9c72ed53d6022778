#include "device/context_fence.hpp"

#include <fmt/format.h>

#include "device/driver.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

void check(CUresult status, const char* action) {
  if (status != CUDA_SUCCESS)
    throw Error(fmt::format("{} failed with CUDA error {}", action, static_cast<int>(status)));
}

}  // namespace

ContextFence::ContextFence() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreate");
  event_.reset(event, cudaEventDestroy);
}

void ContextFence::fork(Stream& stream) const {
  static auto* const wait = driver_function<decltype(cuCtxWaitEvent)>("cuCtxWaitEvent");
  check(cudaEventRecord(event_.get(), stream.handle()), "cudaEventRecord");
  check(wait(current_context(), event_.get()), "cuCtxWaitEvent");
}

void ContextFence::join(Stream& stream) const {
  static auto* const record = driver_function<decltype(cuCtxRecordEvent)>("cuCtxRecordEvent");
  check(record(current_context(), event_.get()), "cuCtxRecordEvent");
  check(cudaStreamWaitEvent(stream.handle(), event_.get()), "cudaStreamWaitEvent");
}

}  // namespace tilewright
