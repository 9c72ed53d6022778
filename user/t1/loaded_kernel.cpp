#include "user/t1/loaded_kernel.hpp"

#include "device/gpu_kernel.hpp"

namespace tilewright {

LoadedKernel load_on_gpu(const KernelFile& file, const Config& config, const DeviceInfo& gpu) {
  const Dimensions dimensions = file.dimensions(config, gpu.processors);
  const GpuKernel kernel(file.source(config), gpu);
  kernel.require_launchable(dimensions);
  return {read_signature(kernel.probe()),
          [kernel, dimensions](Stream& stream, void** arguments) {
            kernel.launch(stream, dimensions, arguments);
          },
          [kernel](const std::string& name) { return kernel.variable(name); }};
}

}  // namespace tilewright
