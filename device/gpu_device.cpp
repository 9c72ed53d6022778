#include <fmt/format.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#include <algorithm>
#include <climits>

#include "device/cuda_check.hpp"
#include "device/device.hpp"
#include "device/gpu_access.hpp"
#include "io/quantities.hpp"

namespace tilewright {
namespace {

struct GpuEvent final : Event {
  explicit GpuEvent(unsigned flags) {
    check(cudaEventCreateWithFlags(&handle, flags), "cudaEventCreate");
  }
  GpuEvent(const GpuEvent&) = delete;
  GpuEvent& operator=(const GpuEvent&) = delete;
  ~GpuEvent() override { cudaEventDestroy(handle); }

  bool reached() const override {
    const cudaError_t status = cudaEventQuery(handle);
    if (status != cudaErrorNotReady) check(status, "the work on the GPU");
    return status == cudaSuccess;
  }

  double seconds_since(const Event& other) const override {
    cudaEvent_t start = static_cast<const GpuEvent&>(other).handle;
    for (cudaEvent_t event : {start, handle})
      check(cudaEventSynchronize(event), "the work on the GPU");
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start, handle), "cudaEventElapsedTime");
    return milliseconds / 1e3;
  }

  cudaEvent_t handle = nullptr;
};

/// Borrows its handle.
class GpuStream : public Stream {
 public:
  explicit GpuStream(cudaStream_t handle) : handle_(handle) {}

  void copy(const Copy& copy) override {
    if (copy.rows == 0 || copy.row_bytes == 0) return;
    const std::size_t widest_pitch = std::max(copy.to_pitch, copy.from_pitch);
    if (copy.rows == 1 || widest_pitch == copy.row_bytes) {
      copy_run(copy.to, copy.from, copy.rows * copy.row_bytes);
    } else if (widest_pitch <= INT_MAX) {  // cudaMemcpy2D refuses a wider one.
      check(cudaMemcpy2DAsync(copy.to, copy.to_pitch, copy.from, copy.from_pitch, copy.row_bytes,
                              copy.rows, cudaMemcpyDefault, handle_),
            "cudaMemcpy2DAsync");
    } else {
      for (std::size_t row = 0; row < copy.rows; ++row) {
        copy_run(static_cast<std::byte*>(copy.to) + row * copy.to_pitch,
                 static_cast<const std::byte*>(copy.from) + row * copy.from_pitch, copy.row_bytes);
      }
    }
  }

  void fill(void* device_memory, unsigned char byte, std::size_t bytes) override {
    check(cudaMemsetAsync(device_memory, byte, bytes, handle_), "cudaMemsetAsync");
  }

  void call(std::function<void()> task) override {
    synchronize();
    task();
  }

  void record(Event& event) override {
    check(cudaEventRecord(static_cast<GpuEvent&>(event).handle, handle_), "cudaEventRecord");
  }

  void wait(const Event& event) override {
    check(cudaStreamWaitEvent(handle_, static_cast<const GpuEvent&>(event).handle),
          "cudaStreamWaitEvent");
  }

  void synchronize() final { check(cudaStreamSynchronize(handle_), "the work on the GPU"); }
  cudaStream_t handle() const final { return handle_; }

 private:
  void copy_run(void* to, const void* from, std::size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle_), "cudaMemcpyAsync");
  }

  cudaStream_t handle_;
};

class OwnedGpuStream final : public GpuStream {
 public:
  using GpuStream::GpuStream;
  OwnedGpuStream(const OwnedGpuStream&) = delete;
  OwnedGpuStream& operator=(const OwnedGpuStream&) = delete;
  ~OwnedGpuStream() override {
    cudaStreamSynchronize(handle());
    cudaStreamDestroy(handle());
  }
};

class GpuDevice final : public Device {
 public:
  using Device::Device;

  std::size_t free_bytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return free;
  }

  Memory allocate(std::size_t bytes, Place place) override {
    if (place == Place::pinned) return allocate_pinned(bytes);
    if (place == Place::pageable) return allocate_pageable(bytes);
    void* data = nullptr;
    check(cudaMalloc(&data, bytes),
          fmt::format("allocating {} on {}", format_bytes(bytes), info().name));
    return {static_cast<std::byte*>(data), cudaFree};
  }

  Access access_to(const void* first, std::size_t bytes) const override {
    return access_from_gpu(info().index, first, bytes);
  }
  Memory pin(void* first, std::size_t bytes) override { return pin_for_a_while(first, bytes); }

  void synchronize() override { check(cudaDeviceSynchronize(), "the work on the GPU"); }

  std::unique_ptr<Stream> create_stream(const std::string& name) override {
    cudaStream_t handle = nullptr;
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "cudaStreamCreate");
    nvtxNameCudaStreamA(handle, name.c_str());
    return std::make_unique<OwnedGpuStream>(handle);
  }

  Stream& callers_stream(cudaStream_t handle) override { return borrowed_ = GpuStream(handle); }
  std::unique_ptr<Event> create_event() override {
    return std::make_unique<GpuEvent>(cudaEventDisableTiming);
  }
  std::unique_ptr<Event> create_timed_event() override {
    return std::make_unique<GpuEvent>(cudaEventDefault);
  }

 private:
  GpuStream borrowed_{nullptr};
};

}  // namespace

std::unique_ptr<Device> open_gpu(const DeviceInfo& info) {
  require_supported_gpu(info);
  return std::make_unique<GpuDevice>(info);
}

std::size_t free_bytes_of(const DeviceInfo& info) {
  const DeviceScope scope(info);
  return open_device(info)->free_bytes();
}

DeviceScope::DeviceScope(const DeviceInfo& device) {
  if (!device.is_gpu()) return;
  int current = 0;
  check(cudaGetDevice(&current), "cudaGetDevice");
  if (current == device.index) return;
  check(cudaSetDevice(device.index), "cudaSetDevice");
  previous_ = current;
}

DeviceScope::~DeviceScope() {
  if (previous_ != cpu_device) cudaSetDevice(previous_);
}

}  // namespace tilewright
