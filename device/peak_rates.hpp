#pragma once

#include "device/device_info.hpp"

namespace tilewright {

/// Works them out from the clocks and widths that the driver reports. Creates no CUDA context.
PeakRates peak_rates(const DeviceInfo& gpu);

}  // namespace tilewright
