// Factors can fill the host's memory. Linux grants more than it has and then kills the process, so
// each large allocation first asks whether there is room.
#pragma once

#include <cstddef>
#include <exception>
#include <new>
#include <vector>

#include "tilewright/error.hpp"

namespace tilewright::sparse {

/// Throws OutOfMemory unless the host has that many more bytes. Small requests are not checked.
void require_room(std::size_t bytes);

/// Asks for huge pages, which save most page faults when a large array is first written.
void prefer_huge_pages(void* data, std::size_t bytes);

template <class T>
void reserve_large(std::vector<T>& items, std::size_t count) {
  require_room(count * sizeof(T));
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(T));
}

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
