#include "device/gpu_kernel.hpp"

#include <fmt/core.h>

#include <climits>

#include "device/compiler.hpp"
#include "device/cuda_check.hpp"

namespace tilewright {

bool launchable(const Geometry& geometry, const DeviceInfo& gpu) {
  constexpr int most_threads = 1024;
  return geometry.blocks <= INT_MAX && geometry.threads > 0 && geometry.threads <= most_threads &&
         geometry.shared_bytes <= gpu.shared_bytes_per_block;
}

GpuKernel::GpuKernel(const KernelSource& source, const DeviceInfo& gpu) : name_(source.name) {
  // CUDA loads lazily and may read the code for as long as the library lives.
  const auto cubin = std::make_shared<Cubin>(compile(source, gpu.capability));
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, cubin->code.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "loading " + name_);
  library_.reset(library, [cubin](cudaLibrary_t loaded) { cudaLibraryUnload(loaded); });
  check(cudaLibraryGetKernel(&kernel_, library, name_.c_str()), "finding " + name_);

  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel_), "loading " + name_);
  const auto dynamic_bytes =
      static_cast<int>(gpu.shared_bytes_per_block - attributes.sharedSizeBytes);
  check(cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, dynamic_bytes),
        "raising the shared memory limit of " + name_);
}

void GpuKernel::launch_with(Stream& stream, const Geometry& geometry, void** arguments) const {
  if (geometry.blocks == 0) return;
  const cudaError_t status =
      cudaLaunchKernel(kernel_, dim3(geometry.blocks), dim3(geometry.threads), arguments,
                       geometry.shared_bytes, stream.handle());
  if (status == cudaSuccess) return;
  throw_cuda_error(
      status, fmt::format("launching {} as {} blocks of {} threads with {} shared bytes", name_,
                          geometry.blocks, geometry.threads, geometry.shared_bytes));
}

}  // namespace tilewright
