#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "tilewright/context.hpp"

namespace tilewright {

/// A GPU's theoretical throughput, per second, as its data sheet would give it.
struct PeakRates {
  double bytes = 0;
  double float_flops = 0;  ///< Of the FMA units, without the tensor cores.
  double double_flops = 0;
};

/// A device's properties, with no CUDA context behind them. Search spaces and lookups need only
/// these, so they also work for a GPU that is not installed.
struct DeviceInfo {
  int index = cpu_device;
  std::string name{};
  int capability = 0;                      ///< 90 for sm_90, and 0 for a CPU.
  int processors = 0;                      ///< Multiprocessors, or CPU threads.
  std::size_t l2_bytes = 0;                ///< For a CPU, of all cores together.
  std::size_t shared_bytes_per_block = 0;  ///< With the opt-in above 48 KiB.
  std::size_t total_bytes = 0;
  std::string driver{};
  std::string toolkit{};   ///< NVRTC's version, or for a CPU the host compiler's.
  std::string settings{};  ///< For a CPU, the environment settings that affect its timings.
  PeakRates peaks{};       ///< All 0 for a CPU, and for a GPU that is not installed.

  bool is_gpu() const { return index != cpu_device; }
  std::string architecture() const;  ///< "sm_90" or "cpu".
  std::string toolchain() const;     ///< Results from another toolchain are stale.
  std::string folder_name() const;   ///< "nvidia-h200".
};

/// The cores that the process's affinity mask and limits allow, or OMP_NUM_THREADS.
int host_threads();

/// 0 without a driver or a GPU. A driver that is too old is an Error, and never "no GPU".
int gpu_count();

/// Takes a CUDA device number, `cpu_device` or `any_device`. Creates no CUDA context.
DeviceInfo describe_device(int index);

/// For planning on a machine that has no GPU. It cannot be opened.
DeviceInfo assumed_gpu();

/// "cpu" or a number. An empty text is `any_device`.
int parse_device(std::string_view text);

/// Each throws an Error that gives both the version found and the minimum required.
void require_supported_driver(int driver_version, int runtime_version);
void require_supported_gpu(const DeviceInfo& gpu);

}  // namespace tilewright
