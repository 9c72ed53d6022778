#pragma once

#include <benchmark/benchmark.h>

#include <optional>
#include <string>

#include "bench/rows.hpp"
#include "tuner/evaluator.hpp"

namespace tilewright {

/// Checks and times rows as Google Benchmark calls for them. A case's buffers are made for its
/// first selected row, and kept for the rest.
class Runner {
 public:
  Runner(DeviceInfo device, std::string configs, double seconds_per_row);

  void run(benchmark::State& state, const Operation& operation, const Problem& problem,
           const Row& row);
  /// Whether a row gave a wrong result or broke. A skipped row did neither.
  bool failed() const { return failed_; }

 private:
  void measure(benchmark::State& state, const Operation& operation, Problem problem,
               const Row& row);

  DeviceInfo device_;
  std::string configs_;
  double seconds_per_row_;
  std::optional<Evaluator> evaluator_;
  std::size_t default_limit_ = 0;
  bool failed_ = false;
};

}  // namespace tilewright
