// How often a finalist is run again, so that a rare race shows.
#pragma once

#include <vector>

namespace tilewright {

/// Allows as many repeats as would fit into some seconds on an idle GPU. The wall clock would not
/// do: beside other processes a repeat mostly waits, and a finalist would run only a few times.
class Repeats {
 public:
  /// `least` is at least 1.
  Repeats(int least, int most, double seconds) : least_(least), most_(most), seconds_(seconds) {}

  /// Takes the wall time of a repeat, and that of an empty job just after it.
  void add(double repeat_ms, double empty_job_ms);
  bool are_enough() const;

 private:
  int least_;
  int most_;
  double seconds_;
  std::vector<double> idle_ms_;  ///< What each repeat would have taken on an idle GPU, sorted.
};

}  // namespace tilewright
