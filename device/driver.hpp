#pragma once

#include <cuda.h>

#include "device/cuda_check.hpp"

namespace tilewright {

/// Nothing links the driver, so that the programs start where there is none.
template <class Function>
Function* driver_function(const char* name) {
  constexpr int as_of_version = 12040;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, as_of_version, cudaEnableDefault), name);
  if (function == nullptr) throw_cuda_error(cudaErrorCallRequiresNewerDriver, name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace tilewright
