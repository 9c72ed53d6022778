// A candidate that is a whole program. It is built and run in processes of its own, so it has no
// Workload, and the worker that measures it needs no CUDA context.
#pragma once

#include <memory>

#include "runtime/core/operation.hpp"
#include "tuner/evaluation.hpp"

namespace tilewright {

/// Runs the configurations of a program, and checks each run against the baseline.
class ProgramRunner {
 public:
  virtual ~ProgramRunner() = default;

  /// The time of the program as it stands.
  virtual double baseline_ms() const = 0;
  /// How long one whole run of it takes, by the wall clock.
  virtual double run_seconds() const = 0;
  /// One checked run. The result has one sample and the kernels, or else why the run was rejected.
  virtual Evaluation run(const Config& config) = 0;
};

class ProgramOperation : public Operation {
 public:
  /// Builds and runs the baseline. Throws InputError if that fails, and VacuousCheck if it gives
  /// nothing to check a candidate against. No run may take longer than the time-out.
  virtual std::unique_ptr<ProgramRunner> runner(const DeviceInfo& device,
                                                double timeout_seconds) const = 0;
};

}  // namespace tilewright
