#pragma once

#include <vector>

#include "cli/sweep.hpp"

namespace tilewright {

/// Prints the tables that end a sweep: the winners, each variant's time by tile size, host data by
/// chunk size and stream count, and time against memory.
void print_summary(const std::vector<SweepTask>& tasks, const DeviceInfo& device);

}  // namespace tilewright
