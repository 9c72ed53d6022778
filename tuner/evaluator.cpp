#include "tuner/evaluator.hpp"

#include "device/profiler_range.hpp"

namespace tilewright {

Evaluator::Evaluator(const DeviceInfo& device)
    : device_(open_device(device)), scope_(device), timer_(*device_) {}

Workload& Evaluator::workload(const Operation& operation, const Problem& problem) {
  if (!workload_ || problem != loaded_) {
    workload_.reset();  // First, so that two problems never need room at once.
    workload_ = operation.workload(problem, *device_);
    loaded_ = problem;
  }
  return *workload_;
}

Evaluation Evaluator::evaluate(const Operation& operation, const Problem& problem,
                               const Config& config, const StoppingRule& rule) {
  Workload& buffers = workload(operation, problem);
  const ProfilerRange range((to_string(problem) + " " + to_string(config)).c_str());
  const Job job = buffers.job(config);
  if (const std::optional<std::string> fault = buffers.check(job, timer_.stream())) {
    return {.config = config, .status = Status::incorrect, .reason = *fault};
  }
  return {.config = config,
          .timing = timer_.time(job, problem.data, rule),
          .peak_bytes = operation.peak_bytes(problem, config),
          .bottleneck = buffers.bottleneck()};
}

}  // namespace tilewright
