// Files that the build embeds, by their paths in the source tree.
#pragma once

#include "device/kernel_source.hpp"

namespace tilewright {

const SourceFiles& tuner_files();

/// Each `results/<device>/best.json`.
const SourceFiles& shipped_results();

}  // namespace tilewright
