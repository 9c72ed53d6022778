#pragma once

#include "runtime/store/lookup.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {

/// As `look_up`, for a user's kernel on host data. If it was never tuned there, its own parameters
/// are those that a launch on resident data would use. No other values are known to be right, so a
/// limit that is too small for those is an InputError.
Choice look_up_streamed(const std::vector<NamedStore>& stores, const UserKernel& kernel,
                        const Problem& problem, const DeviceInfo& device,
                        std::size_t default_limit);

/// The same configuration on that many streams. Throws InputError if that is not valid.
Config with_streams(const Config& config, std::int64_t streams, const Operation& operation,
                    const Problem& limited, const DeviceInfo& device);

/// `look_up_streamed` where that applies, and else `look_up`.
Choice look_up_any(const std::vector<NamedStore>& stores, const Operation& operation,
                   const Problem& problem, const DeviceInfo& device, std::size_t default_limit);

}  // namespace tilewright
