#include "tuner/measure/program_evaluator.hpp"

#include <algorithm>

#include "tuner/measure/finals.hpp"

namespace tilewright {
namespace {

/// Ends the final round at the first run that is rejected.
struct RejectedRun : std::exception {
  explicit RejectedRun(Evaluation result) : evaluation(std::move(result)) {}

  Evaluation evaluation;
};

}  // namespace

TrialResult ProgramEvaluator::answer(const Envelope& envelope, const std::vector<Config>& configs) {
  const Action action = envelope.request.action;
  if (!device_) device_ = describe_device(envelope.device);
  // Asking for the free memory would create a context, and a program has no memory limit anyway.
  if (action == Action::free_bytes) return {.free_bytes = device_->total_bytes};
  // This worker counts among our processes, but it is not on the GPU.
  own_processes_ = envelope.options.own_processes - 1 + envelope.request.idle_workers;
  if (!runner_) runner_ = operation_.runner(*device_, envelope.options.timeout_seconds);
  const Ceiling baseline = {operation_.ceiling_name(envelope.request.problem, *device_),
                            runner_->baseline_ms()};
  switch (action) {
    case Action::load:
      return {.ceiling = baseline, .data_seconds = runner_->run_seconds()};
    case Action::ceiling_ms:
      return {.ceiling = baseline};
    case Action::evaluate:
      return {{run(configs.at(0))}};
    case Action::verify:
      return {{verify(configs.at(0))}};
    case Action::compare:
      return {.evaluations = compare(configs, envelope.request.seconds), .ceiling = baseline};
    default:
      throw Error("a program's worker was sent a request that is meant for a kernel");
  }
}

Evaluation ProgramEvaluator::run(const Config& config) {
  Evaluation result = runner_->run(config);
  if (result.ok()) result.conditions = read_conditions(*device_, own_processes_);
  return result;
}

Evaluation ProgramEvaluator::verify(const Config& config) {
  Evaluation result = run(config);
  if (!result.ok()) return result;
  verified_[config] = std::move(result);
  return {.config = config, .status = Status::verified};
}

std::vector<Evaluation> ProgramEvaluator::compare(const std::vector<Config>& finalists,
                                                  double seconds) try {
  std::vector<std::vector<Evaluation>> runs(finalists.size());
  std::vector<Evaluation> results = run_final(finalists.size(), seconds, [&](std::size_t i) {
    const auto earlier = verified_.extract(finalists[i]);
    const Evaluation one = earlier ? earlier.mapped() : run(finalists[i]);
    if (!one.ok()) throw RejectedRun(one);
    return runs[i].emplace_back(one);
  });
  // The kernels are those of the median run, so that their times add up to the finalist's.
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].kernels = std::ranges::min(runs[i], {}, [&](const Evaluation& one) {
                           return std::abs(one.cost_ms() - results[i].cost_ms());
                         }).kernels;
  }
  return results;
} catch (const RejectedRun& rejected) {
  return {rejected.evaluation};
}

}  // namespace tilewright
