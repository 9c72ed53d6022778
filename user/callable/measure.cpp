#include "device/cuda_check.hpp"
#include "device/gpu_monitor.hpp"
#include "io/interrupt.hpp"
#include "runtime/runtime.hpp"
#include "tuner/measure/timer.hpp"
#include "user/callable/job.hpp"

namespace tilewright {

Job job_of(Callable callable, const DeviceInfo& device) {
  if (!callable) return {};
  return [callable = std::move(callable), on_gpu = device.is_gpu()](Stream& stream) {
    if (on_gpu) cudaGetLastError();  // An earlier error is not this call's.
    try {
      callable(on_gpu ? stream.handle() : nullptr);
    } catch (const std::exception&) {
      throw;
    } catch (const Interrupted&) {
      throw;
    } catch (...) {
      throw Error("the callable threw something that is no std::exception");
    }
    if (on_gpu) check(cudaGetLastError(), "the callable");
  };
}

Measurement measure(Context& context, const Callable& callable, const MeasureOptions& options) {
  if (!callable) throw InputError("there is nothing to measure: the callable is empty");
  if (!(options.noise >= 0) || !(options.seconds >= 0))
    throw InputError("the noise and the seconds of a measurement must not be below 0");
  Device& device = detail::Runtime::of(context).device();
  const DeviceScope scope(device.info());
  Timer timer(device);
  timer.cache = options.warm_cache ? Cache::warm : Cache::cold;
  timer.all_streams = true;
  const Timing timing = timer.time(job_of(callable, device.info()), Place::device,
                                   {.noise = options.noise, .seconds = options.seconds},
                                   job_of(options.reset, device.info()));
  const std::optional<Conditions> conditions = read_conditions(device.info(), 1);
  return {
      timing.median_ms,       timing.low_ms,
      timing.high_ms,         timing.samples,
      timer.was_host_bound(), conditions && conditions->disturbed() ? to_string(*conditions) : ""};
}

}  // namespace tilewright
