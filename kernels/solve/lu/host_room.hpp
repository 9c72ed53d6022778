// Factors can fill the host's memory. Linux grants more than it has and then kills the process, so
// each large allocation first asks whether there is room.
#pragma once

#include <cstddef>
#include <exception>
#include <new>

#include "tilewright/error.hpp"

namespace tilewright::sparse {

/// Throws OutOfMemory unless the host has that many more bytes. Small requests are not checked.
void require_room(std::size_t bytes);

[[noreturn]] void refuse_for_memory(const char* task, const std::exception& cause);

/// Returns `work()`. If that runs out of memory, the OutOfMemory names the task, as in "factor the
/// matrix".
template <class Work>
auto naming_the_task(const char* task, const Work& work) {
  try {
    return work();
  } catch (const OutOfMemory& cause) {
    refuse_for_memory(task, cause);
  } catch (const std::bad_alloc& cause) {
    refuse_for_memory(task, cause);
  }
}

}  // namespace tilewright::sparse
