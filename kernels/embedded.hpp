#pragma once

#include "device/kernel_source.hpp"

namespace tilewright {

/// The source of every variant, embedded by the build under its path in the source tree.
const SourceFiles& kernel_files();

}  // namespace tilewright
