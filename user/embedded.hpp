#pragma once

#include "device/kernel_source.hpp"

namespace tilewright {

/// The sources of the signature probe and the FMA ceiling, under their paths in the source tree.
const SourceFiles& user_files();

}  // namespace tilewright
