#pragma once

#include <functional>

#include "runtime/core/operation.hpp"

namespace tilewright {

struct EnergyReading {
  double joules = 0;  ///< For one run.
  double watts = 0;
};

/// Runs a job back to back, and divides what the card uses meanwhile among the runs. `counter`
/// reads the card's joules, and advances in steps that are far longer than most runs. So the power
/// is taken between two of its steps, `steps` apart. Throws if the counter stands still.
EnergyReading measure_energy(const std::function<double()>& counter, const Job& job, Stream& stream,
                             int steps);

}  // namespace tilewright
