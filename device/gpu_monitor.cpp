// Not every toolkit has nvml.h, so the little that is needed of it is spelled out here.
#include "device/gpu_monitor.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "device/driver.hpp"

namespace tilewright {
namespace {

constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr int sm_clock = 1;
constexpr int memory_clock = 2;
constexpr std::pair<unsigned long long, const char*> throttle_bits[] = {
    {0x4, "the power cap"},
    {0x8, "a hardware slowdown"},
    {0x20 | 0x40, "heat"},
    {0x80, "the power brake"}};

/// Calls an NVML function by name. Returns its status, or -1 if NVML or the function is missing.
template <class... Arguments>
int nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  return function == nullptr ? -1 : reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

/// NVML's handle of the GPU, or null.
void* nvml_device(const DeviceInfo& device) {
  if (!device.is_gpu()) return nullptr;
  static const int started = nvml("nvmlInit_v2");
  // NVML numbers GPUs in its own order, whatever CUDA_VISIBLE_DEVICES says.
  std::array<char, 32> bus{};
  check(cudaDeviceGetPCIBusId(bus.data(), bus.size(), device.index), "cudaDeviceGetPCIBusId");
  void* gpu = nullptr;
  return started == success && nvml("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &gpu) == success
             ? gpu
             : nullptr;
}

}  // namespace

void Conditions::add(const Conditions& other) {
  sm_mhz = std::min(sm_mhz, other.sm_mhz);
  memory_mhz = std::min(memory_mhz, other.memory_mhz);
  throttling.insert(other.throttling.begin(), other.throttling.end());
  other_processes = std::max(other_processes, other.other_processes);
}

std::string to_string(const Conditions& conditions) {
  std::string text = fmt::format("{} MHz", conditions.sm_mhz);
  if (!conditions.throttling.empty())
    text += fmt::format(", throttled by {}", fmt::join(conditions.throttling, " and "));
  if (conditions.other_processes > 0) {
    text += fmt::format(", with {} other process{}", conditions.other_processes,
                        conditions.other_processes == 1 ? "" : "es");
  }
  return text;
}

std::optional<Conditions> read_conditions(const DeviceInfo& device, int own_processes) {
  void* const gpu = nvml_device(device);
  Conditions now;
  if (gpu == nullptr || nvml("nvmlDeviceGetClockInfo", gpu, sm_clock, &now.sm_mhz) != success)
    return std::nullopt;
  nvml("nvmlDeviceGetClockInfo", gpu, memory_clock, &now.memory_mhz);

  unsigned long long reasons = 0;
  nvml("nvmlDeviceGetCurrentClocksThrottleReasons", gpu, &reasons);
  for (const auto& [bits, cause] : throttle_bits) {
    if ((reasons & bits) != 0) now.throttling.insert(cause);
  }
  // Processes are counted and not identified, because NVML's PIDs differ from those in a container.
  unsigned processes = 0;
  if (nvml("nvmlDeviceGetComputeRunningProcesses_v3", gpu, &processes,
           static_cast<void*>(nullptr)) == insufficient_size) {
    now.other_processes = std::max(0, static_cast<int>(processes) - own_processes);
  }
  return now;
}

std::function<double()> energy_counter(const DeviceInfo& device) {
  void* const gpu = nvml_device(device);
  const auto joules = [gpu]() -> double {
    unsigned long long millijoules = 0;
    const int status = nvml("nvmlDeviceGetTotalEnergyConsumption", gpu, &millijoules);
    return status == success ? static_cast<double>(millijoules) / 1e3 : NAN;
  };
  if (gpu == nullptr || std::isnan(joules())) return {};
  return joules;
}

bool has_context(const DeviceInfo& device) {
  return device.is_gpu() && primary_context_is_active(device.index);
}

}  // namespace tilewright
