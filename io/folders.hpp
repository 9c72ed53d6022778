#pragma once

#include <filesystem>

namespace tilewright {

/// The user's tuned configurations: TILEWRIGHT_STORE, or `tilewright` in the XDG data folder.
std::filesystem::path store_folder();

/// Compiled kernels: `tilewright` in the XDG cache folder.
std::filesystem::path cache_folder();

}  // namespace tilewright
