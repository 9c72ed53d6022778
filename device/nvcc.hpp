#pragma once

#include <filesystem>

namespace tilewright {

/// The nvcc that CUDACXX names, as for CMake. Without that, it is the one in the toolkit that NVRTC
/// comes from, or else the one on the PATH. Throws InputError, which says what to install.
std::filesystem::path find_nvcc();

}  // namespace tilewright
