// Progress on standard error: a bar on a terminal, and plain lines in a log.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "cli/sweep.hpp"
#include "io/stopwatch.hpp"

namespace tilewright {

class ProgressBar {
 public:
  /// A log gets its first line after that long, and then one every ten seconds.
  explicit ProgressBar(double quiet_seconds);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Cheap when there is nothing new to show, and then it does not call `status`.
  void show(double fraction, const std::function<std::string()>& status);
  /// Prints a line that the bar does not overwrite.
  void line(const std::string& text);
  bool on_terminal() const { return terminal_; }

 private:
  bool terminal_;
  Stopwatch wall_;
  double next_line_at_;
  double drawn_fraction_ = -1;
};

/// Shows how far a sweep is, the best time of the problem at hand, and the time left.
class SweepProgress {
 public:
  explicit SweepProgress(const std::vector<SweepTask>& tasks);

  /// The next problem begins, with that time budget.
  void begin(std::optional<double> seconds);
  void evaluated(const Outcome& so_far);
  void finished(const Outcome& outcome);

 private:
  /// What a problem is expected to take.
  struct Estimate {
    std::size_t evaluations;
    std::optional<double> seconds;
  };

  std::string status(const Outcome& outcome, std::optional<double> left) const;
  std::optional<double> seconds_left(const Outcome& so_far) const;

  ProgressBar bar_;
  Stopwatch wall_;
  std::deque<Estimate> estimates_;  ///< Of this problem and those after it.
  double began_ = 0;                ///< When this problem began.
  std::size_t shown_ = 0;           ///< How many of its evaluations were shown.
  std::size_t before_this_problem_ = 0;
  std::size_t measured_before_ = 0;
};

}  // namespace tilewright
