#pragma once

#include <cstddef>
#include <string>

#include "io/stopwatch.hpp"
#include "tuner/tuner.hpp"

namespace tilewright {

/// Shows a sweep's progress on standard error: a bar on a terminal, and plain lines in a log.
class ProgressDisplay {
 public:
  explicit ProgressDisplay(std::size_t planned_evaluations);
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

  void evaluated(const Outcome& so_far);
  void finished(const Outcome& outcome);

 private:
  void line(const std::string& text) const;

  bool terminal_;
  std::size_t planned_;
  std::size_t before_this_problem_ = 0;
  Stopwatch since_last_line_;
};

}  // namespace tilewright
