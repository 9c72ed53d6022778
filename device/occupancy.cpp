#include "device/occupancy.hpp"

#include <cuda_occupancy.h>

#include "device/cuda_check.hpp"

namespace tilewright {

constexpr int warp_size = 32;

std::optional<Multiprocessor> Multiprocessor::of(const DeviceInfo& device) {
  if (!device.is_gpu()) return std::nullopt;
  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, device.index), "cudaGetDeviceProperties");
  return Multiprocessor{device.capability, gpu.maxThreadsPerMultiProcessor,
                        gpu.regsPerMultiprocessor, static_cast<int>(gpu.sharedMemPerMultiprocessor),
                        static_cast<int>(gpu.reservedSharedMemPerBlock)};
}

std::optional<Occupancy> occupancy_of(const Multiprocessor& sm, const Dimensions& launch,
                                      int registers_per_thread, std::size_t static_shared_bytes) {
  cudaOccDeviceProp device;
  device.computeMajor = sm.capability / 10;
  device.computeMinor = sm.capability % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = sm.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = sm.registers;
  device.warpSize = warp_size;
  device.sharedMemPerMultiprocessor = sm.shared_bytes;
  device.sharedMemPerBlock = device.sharedMemPerBlockOptin =
      sm.shared_bytes - sm.reserved_bytes_per_block;
  device.reservedSharedMemPerBlock = sm.reserved_bytes_per_block;
  device.numSms = 1;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = device.maxThreadsPerBlock;
  kernel.numRegs = registers_per_thread;
  kernel.sharedSizeBytes = static_shared_bytes;

  const cudaOccDeviceState state;
  const auto threads = static_cast<int>(launch.block[0] * launch.block[1] * launch.block[2]);
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads,
                                              launch.shared_bytes) != CUDA_OCC_SUCCESS)
    return std::nullopt;

  const int warps = result.activeBlocksPerMultiprocessor * ((threads + warp_size - 1) / warp_size);
  const double fraction = static_cast<double>(warps * warp_size) / sm.threads;
  if (fraction >= 1) return Occupancy{1};
  // Small blocks reach an SM's limit on blocks first, and large ones may not divide its warps
  // evenly.
  if ((result.limitingFactors & (OCC_LIMIT_WARPS | OCC_LIMIT_BLOCKS)) != 0)
    return Occupancy{fraction, "block size"};
  const bool by_registers = (result.limitingFactors & OCC_LIMIT_REGISTERS) != 0;
  return Occupancy{fraction, by_registers ? "registers" : "shared memory"};
}

}  // namespace tilewright
