#pragma once

#include <map>

#include "tuner/measure/program.hpp"
#include "tuner/worker/protocol.hpp"

namespace tilewright {

/// Serves the requests about a program, as Evaluator does for a kernel. A run takes about a second,
/// so a search runs each configuration once, and only finalists run several times.
class ProgramEvaluator {
 public:
  explicit ProgramEvaluator(const ProgramOperation& operation) : operation_(operation) {}

  /// Takes any request but one to compile, with the configurations of its trials.
  TrialResult answer(const Envelope& envelope, const std::vector<Config>& configs);

 private:
  Evaluation run(const Config& config);
  Evaluation verify(const Config& config);
  std::vector<Evaluation> compare(const std::vector<Config>& finalists, double seconds);

  const ProgramOperation& operation_;
  std::optional<DeviceInfo> device_;
  std::unique_ptr<ProgramRunner> runner_;
  int own_processes_ = 0;
  std::map<Config, Evaluation> verified_;  ///< A verifying run is also a finalist's first sample.
};

}  // namespace tilewright
