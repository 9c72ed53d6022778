#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "device/device_info.hpp"

namespace tilewright {

/// A GPU's clocks, throttling and other users during a measurement.
struct Conditions {
  unsigned sm_mhz = 0;
  unsigned memory_mhz = 0;
  std::set<std::string> throttling{};  ///< Why the clocks were held back.
  int other_processes = 0;

  bool disturbed() const { return !throttling.empty() || other_processes > 0; }
  /// Merges in another sample, keeping the worse value of each field.
  void add(const Conditions& other);
};

/// "1980 MHz, throttled by the power cap, with 1 other process".
std::string to_string(const Conditions& conditions);

/// Samples the GPU through NVML, loaded on first use. Empty for a CPU, or where NVML cannot tell.
/// `own_processes` is how many of Tilewright's processes use the GPU, including this one.
std::optional<Conditions> read_conditions(const DeviceInfo& device, int own_processes);

/// Returns a function that reads the joules which the whole card has used since its driver was
/// loaded. The count advances about ten times a second. The function is empty for a CPU, and where
/// NVML has no such counter.
std::function<double()> energy_counter(const DeviceInfo& device);

/// Whether this process has started CUDA on that GPU.
bool has_context(const DeviceInfo& device);

}  // namespace tilewright
