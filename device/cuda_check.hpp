#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace tilewright {

/// Throws OutOfMemory or Error, naming `action`.
[[noreturn]] void throw_cuda_error(cudaError_t status, std::string_view action);

inline void check(cudaError_t status, std::string_view action) {
  if (status != cudaSuccess) throw_cuda_error(status, action);
}

}  // namespace tilewright
