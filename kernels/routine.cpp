#include "kernels/routine.hpp"

#include "device/gpu_kernel.hpp"

namespace tilewright {
namespace {

Launch load(const Variant& variant, const Config& config, int bytes, const DeviceInfo& device) {
  if (!variant.on_gpu()) {
    return [run = variant.run_on_host, config, bytes](const Operands& operands, Stream& stream) {
      stream.call([=] { run(config, operands, bytes); });
    };
  }
  const GpuKernel kernel(variant.source(config, bytes), device);
  return [kernel, geometry = variant.geometry, config, bytes](const Operands& operands,
                                                              Stream& stream) {
    kernel.launch(stream, geometry(config, operands, bytes), operands);
  };
}

}  // namespace

Routine::Routine(const MatrixOperation& operation, const Problem& problem, const Config& config,
                 Device& device)
    : launch_(load(operation.variant(config.variant), config, element_bytes(problem.dtype),
                   device.info())),
      arena_(device, problem.memory_limit.value_or(0)) {
  if (!problem.streamed()) return;
  pipeline_.emplace(operation.plan(problem, config), element_bytes(problem.dtype), launch_, device,
                    arena_);
}

void Routine::run(const Operands& operands, Stream& stream) {
  if (pipeline_) {
    stream.synchronize();
    pipeline_->run(operands);
  } else {
    launch_(operands, stream);
  }
}

}  // namespace tilewright
