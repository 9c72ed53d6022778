#include "user/t1/loaded_kernel.hpp"

#include "device/compiler.hpp"
#include "device/gpu_kernel.hpp"

namespace tilewright {

void copy_variables(const LoadedKernel& from, const LoadedKernel& to,
                    const std::vector<std::string>& names, Device& device) {
  Stream& stream = device.callers_stream(nullptr);
  for (const std::string& name : names) {
    const std::span<std::byte> target = to.variable(name);
    stream.copy({target.data(), from.variable(name).data(), target.size()});
  }
  stream.synchronize();
}

int capability_to_compile_for(const DeviceInfo& device) {
  const bool is_known = device.capability > 0 && device.index != assumed_gpu().index;
  return is_known ? device.capability : capability_without_a_gpu;
}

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
