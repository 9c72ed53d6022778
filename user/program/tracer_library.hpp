#pragma once

#include <filesystem>

namespace tilewright::program {

/// Whether TILEWRIGHT_TRACER names another library in place of the installed one.
bool has_own_tracer();

/// The library that times a program's kernels. It lies beside the worker. Throws InputError, which
/// says what to install, if it is missing or cannot be loaded: the driver would ignore that
/// silently.
std::filesystem::path find_tracer();

}  // namespace tilewright::program
