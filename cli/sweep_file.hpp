#pragma once

#include <vector>

#include "cli/sweep.hpp"

namespace tilewright {

/// The entries of the sweep file that the command line names, each with the command line's own
/// flags laid over it. If it names no such file, just those flags. Throws InputError.
std::vector<SweepFlags> sweep_entries(SweepFlags command_line);

}  // namespace tilewright
