#pragma once

#include <memory>
#include <span>
#include <string>

#include "device/device_info.hpp"
#include "device/kernel_source.hpp"
#include "device/stream.hpp"

struct CUlib_st;
struct CUkern_st;

namespace tilewright {

struct Cubin;

/// Whether a GPU would accept the launch.
bool launchable(const Geometry& geometry, const DeviceInfo& gpu);

/// Throws an InputError that says why, if the dimensions exceed the device's limits.
void require_launchable(const Dimensions& dimensions, const DeviceInfo& device);

/// A compiled kernel, loaded on a GPU. Copies share it.
class GpuKernel {
 public:
  GpuKernel(const KernelSource& source, const DeviceInfo& gpu);
  /// For code that was made from the source in some other way than by `compile`.
  GpuKernel(const KernelSource& source, Cubin code, const DeviceInfo& gpu);

  template <class Argument>
  void launch(Stream& stream, const Geometry& geometry, const Argument& argument) const {
    void* arguments[] = {const_cast<Argument*>(&argument)};  // CUDA only reads it.
    if (geometry.blocks == 0) return;
    launch(stream,
           {{geometry.blocks, 1, 1},
            {geometry.threads, 1, 1},
            static_cast<std::int64_t>(geometry.shared_bytes)},
           arguments);
  }
  void launch(Stream& stream, const Dimensions& dimensions, void** arguments) const;
  /// Programmatic dependent launch: from sm_90 up, the kernel may start before the stream's
  /// previous kernel has ended. It must then wait for that one itself, with `griddepcontrol.wait`.
  template <class Argument>
  void launch_early(Stream& stream, const Geometry& geometry, const Argument& argument) const {
    void* arguments[] = {const_cast<Argument*>(&argument)};
    if (geometry.blocks > 0) launch_as_dependent(stream, geometry, arguments);
  }

  /// Throws an InputError that says why, if the dimensions exceed this kernel's limits.
  void require_launchable(const Dimensions& dimensions) const;
  /// The mangled name of `KernelSource::probe`.
  const std::string& probe() const { return probe_; }
  /// A `__constant__` or `__device__` variable, in device memory. Empty if there is none.
  std::span<std::byte> variable(const std::string& name) const;

 private:
  void launch_as_dependent(Stream& stream, const Geometry& geometry, void** arguments) const;
  void require_resident(const Dimensions& dimensions) const;

  std::string name_;
  std::string probe_;
  std::shared_ptr<CUlib_st> library_;
  std::string_view code_;  ///< Owned by the deleter of `library_`.
  CUkern_st* kernel_ = nullptr;
  int most_threads_ = 0;
  int most_shared_bytes_ = 0;
  int processors_ = 0;
  bool has_clusters_ = false;                  ///< Whether the GPU has them.
  std::array<std::int64_t, 3> own_cluster_{};  ///< From `__cluster_dims__`, or all 0.
  bool syncs_grid_ = false;
};

}  // namespace tilewright
