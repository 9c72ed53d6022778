#include "tuner/evaluator.hpp"

#include "device/profiler_range.hpp"
#include "tilewright/error.hpp"
#include "tuner/finals.hpp"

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
  Job job;
  try {
    job = buffers.job(config);
  } catch (const InputError& error) {
    return {.config = config, .status = Status::failed, .reason = error.what()};
  }
  if (const std::optional<std::string> fault = buffers.check(job, timer_.stream())) {
    return {.config = config, .status = Status::incorrect, .reason = *fault};
  }
  return time(operation, config, job, rule);
}

// A job is made afresh for each turn, because on host data two at once would pass the limit.
std::vector<Evaluation> Evaluator::compare(const Operation& operation, const Problem& problem,
                                           const std::vector<Config>& finalists) {
  Workload& buffers = workload(operation, problem);
  const StoppingRule rule = {.most_samples = problem.streamed() ? 2 : 5, .seconds = 0.02};
  return run_final(finalists.size(), [&](std::size_t i) {
    const ProfilerRange range((to_string(problem) + " " + to_string(finalists[i])).c_str());
    return time(operation, finalists[i], buffers.job(finalists[i]), rule);
  });
}

Evaluation Evaluator::time(const Operation& operation, const Config& config, const Job& job,
                           const StoppingRule& rule) {
  return {.config = config,
          .timing = timer_.time(job, loaded_.data, rule, workload_->reset()),
          .peak_bytes = operation.peak_bytes(loaded_, config),
          .bottleneck = workload_->bottleneck(),
          .conditions = read_conditions(device_->info(), own_processes)};
}

}  // namespace tilewright
