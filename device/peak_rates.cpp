#include "device/peak_rates.hpp"

#include <algorithm>

#include "device/cuda_check.hpp"

namespace tilewright {

PeakRates peak_rates(const DeviceInfo& gpu) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, gpu.index), "cudaDeviceGetAttribute");
    return static_cast<double>(value);
  };
  // The clocks are in kHz. Memory moves data on both edges of its clock, and an FMA is two FLOPs.
  const double fma_units = gpu.processors * (gpu.capability <= 80 ? 64.0 : 128.0);
  const double flops = 2 * fma_units * 1e3 * attribute(cudaDevAttrClockRate);
  return {.bytes = 2 * 1e3 * attribute(cudaDevAttrMemoryClockRate) *
                   attribute(cudaDevAttrGlobalMemoryBusWidth) / 8,
          .float_flops = flops,
          .double_flops =
              flops / std::max(1.0, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio))};
}

}  // namespace tilewright
