#pragma once

#include <functional>

#include "device/kernel_source.hpp"
#include "emulator/builtins.hpp"

namespace tilewright::test {

/// Always describes the CUDA thread that is running.
const Builtins& builtins();

/// Calls `kernel` once for each thread of one block. Throws if the threads deadlock.
///
/// A thread runs as far ahead of the others as its barriers and shuffles allow, so a missing
/// barrier changes the result. Even blocks start from the first thread and odd ones from the last.
void run_block(const Geometry& geometry, unsigned block, const std::function<void()>& kernel);

}  // namespace tilewright::test
