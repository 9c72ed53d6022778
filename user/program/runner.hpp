#pragma once

#include "user/program/operation.hpp"

namespace tilewright::program {

/// Runs a program under the tracer, and checks each run against the baseline.
class Runner final : public ProgramRunner {
 public:
  /// Throws as `ProgramOperation::runner` does.
  Runner(const UserProgram& program, DeviceInfo device, double timeout_seconds);

  double baseline_ms() const override { return baseline_ms_; }
  double run_seconds() const override { return baseline_.seconds; }
  Evaluation run(const Config& config) override;

 private:
  struct Run {
    CommandResult result;
    Trace trace;
    double seconds = 0;
  };

  struct Fault {
    Status status;
    std::string reason;
  };

  Run execute(const Config& config) const;
  std::optional<Fault> fault_of(const Run& run) const;
  void require_sound_run() const;
  void require_comparable_outputs() const;

  const UserProgram& program_;
  DeviceInfo device_;
  std::filesystem::path tracer_;
  double limit_seconds_;
  bool eagerly_ = false;
  Run baseline_;
  double baseline_ms_ = 0;
};

/// Runs a configuration without the tracer, since only one profiler can watch a program.
CommandResult run_untraced(const UserProgram& program, const Config& config,
                           const DeviceInfo& device);

}  // namespace tilewright::program
