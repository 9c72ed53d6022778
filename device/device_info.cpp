#include "device/device_info.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <climits>

#include "device/address_space.hpp"
#include "device/compiler.hpp"
#include "device/cuda_check.hpp"
#include "device/host_memory.hpp"
#include "device/host_threads.hpp"
#include "device/peak_rates.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr int least_capability = 75;

std::string cuda_version(int number) {
  return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
}

int driver_version() {
  int version = 0;  // Stays 0 where no driver is installed.
  check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
  return version;
}

DeviceInfo describe_cpu() {
  const int threads = host_threads();
  const auto l2_per_core = std::max<long>(sysconf(_SC_LEVEL2_CACHE_SIZE), 256 * kib);
  // The thread count is part of the name, because winners and times depend on it.
  return {.name = fmt::format("CPU {} ({} thread{})", system_fact("/proc/cpuinfo", "model name"),
                              threads, threads == 1 ? "" : "s"),
          .processors = threads,
          .l2_bytes = static_cast<std::size_t>(l2_per_core * threads),
          .total_bytes = total_host_bytes(),
          .driver = "none",
          .toolkit = "C++ " __VERSION__,
          .settings = thread_settings()};
}

DeviceInfo describe_gpu(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index), "cudaGetDeviceProperties");
  DeviceInfo gpu = {.index = index,
                    .name = properties.name,
                    .capability = properties.major * 10 + properties.minor,
                    .processors = properties.multiProcessorCount,
                    .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
                    .shared_bytes_per_block = properties.sharedMemPerBlockOptin,
                    .total_bytes = properties.totalGlobalMem,
                    .driver = cuda_version(driver_version()),
                    .toolkit = compiler_version()};
  gpu.peaks = peak_rates(gpu);
  return gpu;
}

}  // namespace

std::string DeviceInfo::architecture() const {
  return is_gpu() ? fmt::format("sm_{}", capability) : "cpu";
}

std::string DeviceInfo::toolchain() const {
  return fmt::format("toolkit {}, driver {}{}{}", toolkit, driver, settings.empty() ? "" : ", ",
                     settings);
}

std::string DeviceInfo::folder_name() const {
  std::string folder;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) {
      folder += static_cast<char>(std::tolower(letter));
    } else if (!folder.empty() && folder.back() != '-') {
      folder += '-';
    }
  }
  if (folder.ends_with('-')) folder.pop_back();
  return folder;
}

int gpu_count() {
  const int driver = driver_version();
  if (driver == 0) return 0;
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorNoDevice || status == cudaErrorStubLibrary) return 0;
  require_supported_driver(driver, CUDART_VERSION);
  if (status != cudaSuccess && address_space().total != SIZE_MAX) {
    cudaGetLastError();
    throw Error(fmt::format("starting CUDA, which maps many GiB, failed ({}){}",
                            cudaGetErrorString(status), address_space_note()));
  }
  check(status, "starting CUDA (check nvidia-smi, or pass --device cpu)");
  return count;
}

DeviceInfo describe_device(int index) {
  if (index == cpu_device) return describe_cpu();
  const int count = gpu_count();
  if (index == any_device && count == 0) return describe_cpu();
  if (index == any_device) index = 0;
  if (count == 0) {
    throw InputError(fmt::format(
        "there is no GPU {}, because no NVIDIA GPU or driver was found: use --device cpu", index));
  }
  if (index < 0 || index >= count) {
    throw InputError(
        fmt::format("there is no GPU {}: use a number from 0 to {}, or cpu", index, count - 1));
  }
  return describe_gpu(index);
}

DeviceInfo assumed_gpu() {
  return {.index = INT_MAX,
          .name = "a typical GPU, because none was found",
          .capability = 80,
          .processors = 64,
          .l2_bytes = 32 * mib,
          .shared_bytes_per_block = 64 * kib,
          .total_bytes = 16 * gib};
}

int parse_device(std::string_view text) {
  if (text.empty()) return any_device;
  if (text == "cpu" || text == "CPU") return cpu_device;
  if (text.size() > 4 || text.find_first_not_of("0123456789") != std::string_view::npos) {
    throw InputError(fmt::format(
        "'{}' is not a device: use cpu, or a GPU's number from `tilewright devices`", text));
  }
  return static_cast<int>(parse_integer(text));
}

void require_supported_driver(int driver_version, int runtime_version) {
  // Cubins run on any driver of the same major version.
  if (driver_version / 1000 >= runtime_version / 1000) return;
  throw Error(fmt::format(
      "the NVIDIA driver supports CUDA {}, and this build needs {}.0 or newer: update the driver, "
      "or use --device cpu",
      cuda_version(driver_version), runtime_version / 1000));
}

void require_supported_gpu(const DeviceInfo& gpu) {
  if (gpu.capability >= least_capability) return;
  throw Error(fmt::format("{} is {}, and the kernels need sm_{} or newer: use another --device",
                          gpu.name, gpu.architecture(), least_capability));
}

}  // namespace tilewright
