#pragma once

#include "cli/sweep.hpp"

namespace tilewright {

/// What the summary says of a user's own code, which has no variants to compare: its fastest
/// configurations, its failures, why the winner won, and at which sizes it may run.
void print_user_summary(const SweepTask& task);

}  // namespace tilewright
