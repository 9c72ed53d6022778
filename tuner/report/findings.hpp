// What a folder of results says about each problem, gathered for the report.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/core/operation.hpp"
#include "runtime/store/store.hpp"
#include "tuner/evaluation.hpp"
#include "tuner/history.hpp"
#include "tuner/report/bench_runs.hpp"

namespace tilewright::report {

/// What the operation supplies about a winner. Of a user's own code, only the work is known.
struct Facts {
  Work work{};
  double operations = 0;   ///< Flops, or else elements.
  double moved_bytes = 0;  ///< PCIe traffic for host data, and else each operand once.
  std::vector<std::string> variants{};
  std::vector<std::string> peers{};  ///< Variants that call another library.
  std::string chunk{};               ///< What the `chunk` parameter measures, with its unit.
};

struct Finding {
  Problem problem{};
  std::optional<Entry> winner{};
  Facts facts{};
  std::vector<Evaluation> evaluations{};  ///< The latest of each configuration.
  Timeline timeline{};                    ///< The winner's.
  std::vector<Evaluation> finalists{};    ///< Of the latest final round.
  std::optional<History> history{};       ///< Of the latest run that searched.
  BenchCase bench{};
  bool superseded = false;  ///< The journal has later runs with another source or setup.

  /// The evaluations that passed, fastest first.
  std::vector<Evaluation> timed() const;
  /// In `rate_unit`, or 0 if the work is not known.
  double rate(double time_ms) const;
  std::string rate_unit() const { return facts.work.flops > 0 ? "TFLOP/s" : "GB/s"; }
  /// "137 us, 3914 GB/s", or the time alone.
  std::string speed(double time_ms) const;
};

struct Findings {
  StoredDevice device;  ///< Unknown if nothing has won yet.
  std::vector<Finding> problems;
};

/// Reads a `best.json` or its folder, the journal beside it, the runs in `bench/`, and more runs.
/// Throws InputError if there is nothing to show, or a file is damaged.
Findings read_findings(const std::filesystem::path& results,
                       std::vector<std::filesystem::path> bench_runs,
                       const std::function<Facts(const Entry&)>& facts_of);

}  // namespace tilewright::report
