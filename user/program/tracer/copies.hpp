// Keeps the bytes of each copy from the device to the host.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <optional>
#include <vector>

namespace tilewright::tracer {

/// Rows of host memory that a copy fills. A 3D copy is one of these for each slice.
struct HostRows {
  CUdeviceptr host = 0;
  CUdeviceptr source = 0;  ///< 0 for a CUDA array.
  std::size_t width = 0;
  std::size_t pitch = 0;
  std::size_t rows = 1;
};

using Copy = std::vector<HostRows>;

// Each returns nothing unless the copy goes from the device to the host.
Copy to_host(CUdeviceptr destination, CUdeviceptr source, std::size_t bytes);
Copy to_host(const CUDA_MEMCPY2D& copy);
Copy to_host(const CUDA_MEMCPY3D& copy);

/// Past this many bytes, only a hash of each copy is kept.
void keep_at_most(std::uint64_t bytes);

/// Call it just after the copy was issued. Without a stream, the copy has finished already.
void keep(const Copy& copy, std::optional<CUstream> stream);

/// Whether every copy so far has finished, and has been written.
bool all_copies_kept();

}  // namespace tilewright::tracer
