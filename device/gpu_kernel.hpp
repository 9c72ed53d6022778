#pragma once

#include <memory>
#include <string>

#include "device/device_info.hpp"
#include "device/kernel_source.hpp"
#include "device/stream.hpp"

struct CUlib_st;
struct CUkern_st;

namespace tilewright {

/// Whether a GPU would accept the launch.
bool launchable(const Geometry& geometry, const DeviceInfo& gpu);

/// A compiled kernel of one argument, loaded on a GPU. Copies share it.
class GpuKernel {
 public:
  GpuKernel(const KernelSource& source, const DeviceInfo& gpu);

  template <class Argument>
  void launch(Stream& stream, const Geometry& geometry, Argument argument) const {
    void* arguments[] = {&argument};
    launch_with(stream, geometry, arguments);
  }

 private:
  void launch_with(Stream& stream, const Geometry& geometry, void** arguments) const;

  std::string name_;
  std::shared_ptr<CUlib_st> library_;
  CUkern_st* kernel_ = nullptr;
};

}  // namespace tilewright
