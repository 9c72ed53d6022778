#pragma once

#include "device/kernel_source.hpp"

namespace tilewright {

/// The template of the exported header, under its path in the source tree.
const SourceFiles& cli_files();

}  // namespace tilewright
