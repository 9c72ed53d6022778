#pragma once

#include <string>

#include "tuner/problem.hpp"
#include "tuner/sampling.hpp"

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
  std::string bottleneck{};  ///< On host data.

  bool ok() const { return status == Status::ok; }
  bool dropped_early() const { return timing.samples == 1; }
};

}  // namespace tilewright
