#pragma once

#include <vector>

#include "tuner/tuner.hpp"

namespace tilewright {

/// The tables that end a sweep: the winners, each ladder by tile, and host data by chunk and
/// streams.
void print_summary(const std::vector<Outcome>& outcomes, const DeviceInfo& device);

}  // namespace tilewright
