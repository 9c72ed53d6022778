// The results of other tuners: T4, KTT's own JSON, and Kernel Tuner's cache.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/replay/recording.hpp"

namespace tilewright {

// Our ordered `Json` finds keys by linear search, which is too slow for a cache with one key for
// each configuration.
using Foreign = nlohmann::json;

/// Empty if the file is in none of these formats. Throws InputError if its times cannot be had,
/// and the JSON library's errors if it is malformed.
Recordings recordings_in(const Foreign& file);

}  // namespace tilewright
