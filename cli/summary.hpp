#pragma once

#include <vector>

#include "cli/sweep.hpp"

namespace tilewright {

/// The tables that end a sweep: the winners, each ladder by tile, host data by chunk and streams,
/// and time against memory.
void print_summary(const std::vector<Task>& tasks, const DeviceInfo& device);

}  // namespace tilewright
