#pragma once

#include <deque>
#include <vector>

#include "tuner/worker.hpp"

namespace tilewright {

/// Worker processes that only compile, one for each core. They never touch the GPU.
class CompilerPool {
 public:
  CompilerPool(const WorkerOptions& options, const DeviceInfo& device);

  std::size_t size() const { return workers_.size(); }

  /// A result for each configuration, in order. Those that share a kernel share one compilation.
  std::vector<Evaluation> compile(const Operation& operation, const Problem& problem,
                                  const std::vector<Config>& configs);

 private:
  std::deque<Worker> workers_;
};

}  // namespace tilewright
