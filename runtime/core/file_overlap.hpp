// Two memory maps of one file can overlap, though their addresses do not.
#pragma once

#include <span>

#include "device/device.hpp"
#include "runtime/core/arguments.hpp"

namespace tilewright {

/// Whether a call has an array in ordinary host memory. Others are too quick to pay for the check.
inline bool may_map_files(const DeviceInfo& device, const PerArgument<Access>& access) {
  return !device.is_gpu() || std::ranges::max(access) == Access::staged;
}

/// Throws InputError if a write to one array would change another, through a file that both map.
/// Views of a single map are left to the caller, who sees their addresses.
void require_apart_in_files(std::span<const ArrayArgument> arrays);

}  // namespace tilewright
