#pragma once

#include <cstddef>
#include <vector>

#include "device/device.hpp"

namespace tilewright {

/// The limit of a call that was given none: 80% of what is free.
constexpr std::size_t default_memory_limit(std::size_t free_bytes) { return free_bytes / 5 * 4; }

/// The one source of a call's device memory. It refuses to pass its limit, and what it hands out
/// lasts as long as it does.
class Arena {
 public:
  Arena(Device& device, std::size_t limit) : device_(device), limit_(limit) {}

  /// Throws OutOfMemory.
  std::byte* allocate(std::size_t bytes);
  std::size_t peak_bytes() const { return used_; }

 private:
  Device& device_;
  std::size_t limit_;
  std::size_t used_ = 0;
  std::vector<Memory> blocks_;
};

}  // namespace tilewright
