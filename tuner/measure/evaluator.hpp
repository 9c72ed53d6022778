#pragma once

#include <memory>

#include "runtime/store/store.hpp"
#include "tuner/evaluation.hpp"
#include "tuner/measure/timer.hpp"
#include "tuner/measure/workload.hpp"

namespace tilewright {

struct FinalTimes {
  std::vector<Evaluation> finalists{};
  Ceiling ceiling{};  ///< Its time is 0 if there is none, or no memory for it.
};

/// Checks and times jobs in this process, on the thread that made it. It keeps the buffers of the
/// last problem, because generating and pinning them can take longer than a run.
class Evaluator {
 public:
  explicit Evaluator(const DeviceInfo& device);

  Device& device() { return *device_; }
  Timer& timer() { return timer_; }

  /// Throws OutOfMemory if the problem's data does not fit. Jobs of another problem must be gone.
  Workload& workload(const Operation& operation, const Problem& problem);

  /// Only a correct configuration is timed, and what its timed runs write is checked too. Throws
  /// if it cannot run at all.
  Evaluation evaluate(const Operation& operation, const Problem& problem, const Config& config,
                      const StoppingRule& rule);
  /// Measures configurations that have passed their check again, in turns with each other and with
  /// the ceiling. If one goes wrong, it alone is returned, with the reason. See `run_final` for
  /// `seconds`.
  FinalTimes compare(const Operation& operation, const Problem& problem,
                     const std::vector<Config>& finalists, double seconds);
  Ceiling ceiling(const Operation& operation, const Problem& problem);
  /// Runs a finalist many times, and on fresh inputs, so that a race or a cached answer shows.
  Evaluation verify(const Operation& operation, const Problem& problem, const Config& config);
  /// Checks a user's winner at each of the sizes that has a reference result. At least `least` of
  /// them must have one. The kernel may fault there, and so ruin the CUDA context.
  Evaluation check_at(const Operation& operation, const Problem& problem, const Config& config,
                      const std::vector<Shape>& sizes, int least);

  int own_processes = 1;  ///< How many of our processes use the GPU.

 private:
  /// Returns the time of one of the check's runs, if that is slow enough to prune by.
  std::optional<double> check(const Job& job, const Config& config, double prune_above_ms);
  Evaluation time(const Operation& operation, const Config& config, const Job& job,
                  const StoppingRule& rule, bool warm_up);
  Evaluation result_of(const Operation& operation, const Config& config, Timing timing) const;
  void add_energy(Evaluation& evaluation, const Job& job, int steps);
  /// Jobs that bound the problem's time from below, by name.
  std::vector<std::pair<std::string, Job>> ceiling_jobs(const Operation& operation);

  std::unique_ptr<Device> device_;
  DeviceScope scope_;
  Timer timer_;
  Problem loaded_;
  std::unique_ptr<Workload> workload_;
  std::optional<double> reset_joules_;  ///< Of the workload's `reset` alone.
};

}  // namespace tilewright
