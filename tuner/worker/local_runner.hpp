#pragma once

#include <deque>
#include <map>

#include "tuner/worker/runner.hpp"
#include "tuner/worker/worker.hpp"

namespace tilewright {

/// Serves requests with this process's children: one worker on the device, and a compiler for each
/// build that is under way. The compilers never touch the GPU.
class LocalRunner final : public Runner {
 public:
  LocalRunner(const WorkerOptions& options, const DeviceInfo& device, int rank = 0)
      : options_(options), device_(device), rank_(rank), worker_(options, device) {}

  void submit(int rank, const TrialRequest& request) override;
  std::optional<TrialResult> collect(double seconds) override;

  const WorkerOptions& options() const { return options_; }
  /// Use it directly only while no trial is pending.
  Worker& worker() { return worker_; }
  bool busy() const { return worker_.busy() || !building_.empty(); }
  void stop_idle_processes();

 private:
  WorkerOptions options_;
  DeviceInfo device_;
  int rank_;
  Worker worker_;
  std::deque<Worker> compilers_;
  std::map<std::string, Worker*> building_;  ///< By the build's id.
};

}  // namespace tilewright
