#pragma once

#include <memory>
#include <string>

#include "device/device_info.hpp"
#include "device/device_scope.hpp"
#include "device/host_memory.hpp"
#include "device/stream.hpp"

namespace tilewright {

/// Where a problem's data lives.
enum class Place { device, pinned, pageable };

/// How a device can access a range of memory, from the fastest way to the slowest.
enum class Access : unsigned char {
  resident,
  mapped,  ///< Pinned host memory, which kernels can also access directly (zero-copy).
  copied,  ///< Accessible only by copies, such as another GPU's memory.
  staged,  ///< Pageable memory, which must be staged through a pinned buffer or be pinned.
};

/// A GPU or the CPU, behind one interface, so that plans, pipelines and the tuner run on both. Use
/// a GPU only inside a DeviceScope for it. Its memory, streams and events may be destroyed outside
/// one.
class Device {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }

  virtual std::size_t free_bytes() const = 0;
  /// Throws OutOfMemory. On the CPU, every Place is ordinary host memory.
  virtual Memory allocate(std::size_t bytes, Place place) = 0;
  virtual Access access_to(const void* first, std::size_t bytes) const = 0;
  /// Pins pageable memory until the result is destroyed. The result is null if pinning fails.
  virtual Memory pin(void* /*first*/, std::size_t /*bytes*/) { return {}; }

  /// Waits for the work of every stream that a caller may have passed.
  virtual void synchronize() {}

  /// `name` labels the stream in profilers, through NVTX.
  virtual std::unique_ptr<Stream> create_stream(const std::string& name) = 0;
  /// Wraps the caller's CUDA stream, or on the CPU the calling thread. The reference stays valid
  /// until this is called again.
  virtual Stream& callers_stream(CUstream_st* handle) = 0;
  virtual std::unique_ptr<Event> create_event() = 0;
  /// An event that supports `seconds_since`. It costs more to record than an untimed one.
  virtual std::unique_ptr<Event> create_timed_event() { return create_event(); }

 private:
  DeviceInfo info_;
};

std::unique_ptr<Device> open_cpu(const DeviceInfo& info);
std::unique_ptr<Device> open_gpu(const DeviceInfo& info);

inline std::unique_ptr<Device> open_device(const DeviceInfo& info) {
  return info.is_gpu() ? open_gpu(info) : open_cpu(info);
}

/// For a GPU this starts a CUDA context.
std::size_t free_bytes_of(const DeviceInfo& info);

}  // namespace tilewright
