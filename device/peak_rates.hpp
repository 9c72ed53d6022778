#pragma once

#include "device/device_info.hpp"

namespace tilewright {

/// A GPU's theoretical throughput, per second, as its data sheet would give it.
struct PeakRates {
  double bytes = 0;
  double float_flops = 0;  ///< Of the FMA units, without the tensor cores.
  double double_flops = 0;
};

/// Works them out from the clocks and widths that the driver reports. Creates no CUDA context.
PeakRates peak_rates(const DeviceInfo& gpu);

}  // namespace tilewright
