#pragma once

#include <benchmark/benchmark.h>

#include <map>
#include <optional>
#include <string>

#include "bench/rows.hpp"
#include "tuner/measure/evaluator.hpp"

namespace tilewright {

/// Checks and times rows as Google Benchmark calls for them. A case's buffers are made for its
/// first selected row, and kept for the rest.
class BenchmarkRunner {
 public:
  BenchmarkRunner(DeviceInfo device, std::string configs, double seconds_per_row);

  void run(benchmark::State& state, const Operation& operation, const Problem& problem,
           const Row& row);
  /// Whether a row gave a wrong result or broke. A skipped row did neither.
  bool failed() const { return failed_; }
  /// The median of a row that has been reported.
  std::optional<double> milliseconds(const Problem& problem, const std::string& row) const;

 private:
  struct Measurement {
    Timing timing;
    std::string label;
    std::optional<std::size_t> peak_bytes;
    double host_ms;  ///< How long its call took to return.
    std::map<std::string, double> counters;
  };

  void report(benchmark::State& state, const Operation& operation, const Problem& problem,
              const Row& row);
  /// Adds the row to `measured_`, with the rows whose samples alternate with its own.
  void measure(const Operation& operation, const Problem& asked, const Row& row);

  DeviceInfo device_;
  std::string configs_;
  double seconds_per_row_;
  std::optional<Evaluator> evaluator_;
  std::size_t default_limit_ = 0;
  std::multimap<std::string, Measurement> measured_;  ///< By name, until they are reported.
  std::map<std::string, double> reported_ms_;
  bool failed_ = false;
};

}  // namespace tilewright
