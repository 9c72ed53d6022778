#pragma once

#include <limits>
#include <optional>
#include <string>

#include "device/gpu_monitor.hpp"
#include "runtime/core/kernel_stats.hpp"
#include "runtime/core/metrics.hpp"
#include "runtime/core/problem.hpp"
#include "runtime/streaming/timeline.hpp"
#include "tuner/measure/sampling.hpp"

namespace tilewright {

enum class Status {
  ok,
  incorrect,
  compile_failed,
  out_of_memory,
  failed,
  timed_out,
  killed,
  predicted,  ///< Neither checked nor timed: its time is a cost model's.
  traced,     ///< Neither checked nor timed: it has a timeline.
  verified,   ///< Not timed: it has passed a further check.
};

std::string to_string(Status status);

/// What became of one configuration. A failure is a result too, with its reason.
struct Evaluation {
  Config config{};
  Status status = Status::ok;
  std::string reason{};
  Timing timing{};
  std::size_t peak_bytes = 0;
  int registers = 0;
  int spill_bytes = 0;
  std::string bottleneck{};  ///< Set only for host data.
  std::optional<Conditions> conditions{};
  Timeline timeline{};
  Metrics metrics{};
  std::string occupancy_limit{};  ///< What keeps more of a user's blocks off a multiprocessor.
  /// A hash of a user's machine code and launch geometry. Empty where that is not known.
  std::string code_id{};
  bool duplicate = false;    ///< It was not run, and has the result of another with its `code_id`.
  double build_seconds = 0;  ///< 0 if it had no build of its own.
  std::vector<KernelStats> kernels{};  ///< Set only for a program.

  bool ok() const { return status == Status::ok; }
  /// A kill or a lack of memory depends on the machine's state, so the trial may pass another time.
  bool interrupted() const { return status == Status::out_of_memory || status == Status::killed; }
  /// Whether it went wrong, or could not run, for a reason that will be the same next time.
  bool rejected() const {
    return status == Status::incorrect || status == Status::failed ||
           status == Status::compile_failed;
  }
  /// The median time, which is infinite for a failure.
  double cost_ms() const {
    return ok() ? timing.median_ms : std::numeric_limits<double>::infinity();
  }
  /// What a search minimises. A configuration that was pruned has no energy, and so ranks last.
  double cost(Objective objective) const {
    if (!ok() || objective == Objective::time) return cost_ms();
    return metric_or(metrics, metric::energy, std::numeric_limits<double>::infinity());
  }
  /// Copies the build's facts, such as registers, from the search's result into a later timing.
  void keep_build_of(const Evaluation& searched) {
    registers = searched.registers;
    spill_bytes = searched.spill_bytes;
    occupancy_limit = searched.occupancy_limit;
    code_id = searched.code_id;
    metrics.insert(searched.metrics.begin(), searched.metrics.end());
  }
  /// Whether it was pruned after one sample. A program never is: a search runs it only once.
  bool dropped_early() const { return timing.samples == 1 && kernels.empty(); }
};

}  // namespace tilewright
