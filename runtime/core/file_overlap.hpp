// Two memory maps of one file can overlap, though their addresses do not.
#pragma once

#include <span>

#include "runtime/core/arguments.hpp"

namespace tilewright {

/// Throws InputError if a write to one array would change another, through a file that both map.
/// Views of a single map are left to the caller, who sees their addresses.
void require_apart_in_files(std::span<const ArrayArgument> arrays);

}  // namespace tilewright
