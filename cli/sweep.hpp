// From what the user asked `tune` for to the list of problems, and how each is to be searched.
#pragma once

#include <memory>
#include <vector>

#include "cli/problem_flags.hpp"
#include "tuner/tuner.hpp"

namespace tilewright {

/// The flags that say what to tune: those of the command line, or of an entry in a sweep file.
struct SweepFlags {
  ProblemFlags problem;
  SelectionFlags selection;
  Text strategy;
  Text max_evaluations;
  Text time_budget;
  Text seed;
  Text timeout;
  Text cache;
  Text objective;
  std::string origin;  ///< "sweep.json, entry 2: ", to put before an error.

  void add_to(Command& command);
  bool sweeps_by_default() const { return !problem.op && !problem.given() && !selection.given(); }
  SearchOptions search_options() const;
};

/// One problem of a sweep.
struct SweepTask {
  std::shared_ptr<const Operation> operation;
  Selection selection;
  SearchOptions search;
  WorkerOptions worker;
  Outcome outcome;  ///< Until it is tuned, only the problem and the size of its space.
  std::optional<Evaluation> on_cpu{};  ///< The CPU's time, for a solve that was tuned on a GPU.
};

/// A problem that cannot be tuned is refused here, before the first is measured.
std::vector<SweepTask> plan_sweep(const std::vector<SweepFlags>& entries, const DeviceInfo& device,
                                  bool dry_run);

std::vector<Outcome> outcomes_of(const std::vector<SweepTask>& tasks);

}  // namespace tilewright
