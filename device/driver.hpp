// CUDA's driver API, loaded with dlopen so that the programs also start without a driver.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string_view>
#include <utility>

#include "device/cuda_check.hpp"

namespace tilewright {

/// A function's name, with the version of CUDA that gave it the signature that we call it by. A
/// driver refuses to look anything up at a version that is newer than itself.
struct DriverEntryPoint {
  /// A name that is not in the list does not compile. cudaTypedefs.h has each function's version.
  consteval DriverEntryPoint(const char* function) : name(function) {
    constexpr std::pair<std::string_view, int> versions[] = {
        {"cuCtxGetCurrent", 4000},
        {"cuCtxRecordEvent", 12050},
        {"cuCtxSetCurrent", 4000},
        {"cuCtxWaitEvent", 12050},
        {"cuDeviceGet", 2000},
        {"cuDevicePrimaryCtxGetState", 7000},
        {"cuDevicePrimaryCtxRetain", 7000},
        {"cuPointerGetAttribute", 4000},
        {"cuTensorMapEncodeTiled", 12000},
    };
    for (const auto& [known, since] : versions) {
      if (known == name) version = since;
    }
    if (version == 0) throw std::logic_error("add the function and its version to the list above");
  }

  const char* name;
  int version = 0;
};

/// Looks the function up, or throws an Error if the driver lacks it. Creates no CUDA context.
void* find_in_driver(const DriverEntryPoint& entry_point);

template <class Function>
Function* driver_function(const DriverEntryPoint& entry_point) {
  return reinterpret_cast<Function*>(find_in_driver(entry_point));
}

/// The CUDA context that is bound to this thread, or null.
CUcontext current_context();

/// Whether any thread of the process has started the GPU's primary context.
bool primary_context_is_active(int gpu);

}  // namespace tilewright
