#pragma once

#include "tuner/tuner.hpp"

namespace tilewright {

/// The part of `tune`'s summary that is about one program.
void print_program_summary(const Outcome& outcome);

/// A table with a row for each kernel.
void print_kernels(const std::vector<KernelStats>& kernels);

/// A line for each status that any of the evaluations failed with, and an example of its reason.
void print_failures(const std::vector<Evaluation>& evaluations);

}  // namespace tilewright
