#include "user/callable/tune.hpp"

#include <algorithm>

#include "runtime/runtime.hpp"
#include "user/callable/operation.hpp"
#include "user/library_tuning.hpp"

namespace tilewright {

Outcome tune_callable(Context& context, const CallableSpec& spec, const TuneOptions& options,
                      const Progress& progress, std::vector<BufferTolerance> tolerances) {
  Device& device = detail::Runtime::of(context).device();
  const DeviceScope scope(device.info());
  CallableOperation operation(spec);
  tolerances.resize(spec.buffers.size(), {options.relative_tolerance, options.absolute_tolerance});
  CallableBuffers buffers(spec.buffers, std::move(tolerances), options.unchecked, device);
  operation.use(buffers, options.unchecked);
  Outcome outcome;
  try {
    outcome = tune_into_store(context, operation, operation.problem(), {.in_process = &operation},
                              options, progress);
  } catch (...) {
    try {
      buffers.restore();
    } catch (const Error&) {
      // A kernel's fault has ruined the CUDA context, and the first error says so.
    }
    throw;
  }
  buffers.restore();
  return outcome;
}

TuneResult tune(Context& context, const CallableSpec& spec, const TuneOptions& options) {
  return result_of(tune_callable(context, spec, options, [](const Outcome&) {}));
}

// Only winners for this model of device count, because host code may behave differently on another.
Parameters tuned_parameters(Context& context, const CallableSpec& spec) {
  const detail::Runtime& runtime = detail::Runtime::of(context);
  const DeviceInfo& device = runtime.device().info();
  const CallableOperation operation(spec);
  Problem problem = operation.problem();
  problem.objective = runtime.objective();
  std::vector<NamedStore> stores = load_stores(runtime.named_store(), device);
  std::erase_if(stores,
                [&](const NamedStore& one) { return one.store.device.name != device.name; });
  return CallableOperation::parameters_of(
      look_up(stores, operation, problem, device, device.total_bytes).config);
}

}  // namespace tilewright
