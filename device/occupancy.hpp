#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "device/device_info.hpp"
#include "device/kernel_source.hpp"

namespace tilewright {

/// What one multiprocessor (SM) has to share among its resident blocks.
struct Multiprocessor {
  int capability = 0;
  int threads = 0;
  int registers = 0;
  int shared_bytes = 0;
  int reserved_bytes_per_block = 0;  ///< Shared memory that CUDA itself takes.

  /// Nothing for a CPU. It creates no CUDA context.
  static std::optional<Multiprocessor> of(const DeviceInfo& device);
};

/// Theoretical occupancy: how many warps can be resident, as a fraction of the most that an SM
/// holds.
struct Occupancy {
  double fraction = 0;
  std::string limit{};  ///< "registers", "shared memory" or "block size", or empty if it is full.
};

/// Nothing for an architecture that the toolkit's occupancy calculator does not know.
std::optional<Occupancy> occupancy_of(const Multiprocessor& sm, const Dimensions& launch,
                                      int registers_per_thread, std::size_t static_shared_bytes);

}  // namespace tilewright
