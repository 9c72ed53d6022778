// What `tune` prints, apart from its summary.
#pragma once

#include <vector>

#include "cli/sweep.hpp"
#include "tuner/evaluation_json.hpp"
#include "tuner/tuner.hpp"

namespace tilewright {

/// The counts in `--json`, such as `space_size` and `failed`, summed over the outcomes.
Json counts(const std::vector<Outcome>& outcomes);
Json json_of(const std::vector<SweepTask>& tasks, const DeviceInfo& device);

/// Explains the configuration that each search would start from.
void print_dry_run(const std::vector<SweepTask>& tasks, const DeviceInfo& device,
                   const CommonFlags& flags);

}  // namespace tilewright
