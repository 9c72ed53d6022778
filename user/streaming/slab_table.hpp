// What a kernel that was rewritten for slabs is told at each launch, in one more parameter.
//
// The kernel gets the same pointer to a split array in every slab, and indexes it as if the whole
// array were there. That pointer is no real address: its top byte numbers the array's window in
// this table. Each access is checked against the window, and then goes to where that really lies.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "runtime/core/arguments.hpp"
#include "user/streaming/marks.cuh"

namespace tilewright {

inline constexpr int window_shift = 56;

/// The pointer to the array with that window. It lies in the middle of the window's addresses, so
/// that even a wildly negative index still names the right array.
constexpr std::uint64_t tagged_pointer(std::size_t window) {
  return (std::uint64_t{window} << window_shift) + (std::uint64_t{1} << (window_shift - 1));
}

/// The part of an array that a slab may touch.
struct Window {
  std::uint64_t first = 0;  ///< The address of its first byte, as the kernel sees it.
  std::int64_t readable_bytes = 0;
  std::int64_t writable_bytes = 0;
  std::byte* data = nullptr;
  unsigned* mark_words = nullptr;  ///< Only for an array that was not uploaded. See marks.cuh.

  WindowMarks marks() const {
    const auto lead = reinterpret_cast<std::uintptr_t>(data) % bytes_for_each_word;
    return {mark_words, static_cast<long long>(lead), writable_bytes};
  }
};

/// How a slab can break its array's declaration.
enum Fault : unsigned char {
  read_outside,  ///< An access outside the window goes to a scratch buffer instead.
  write_outside,
  read_unwritten,  ///< These two are for an array that was not uploaded.
  left_unwritten,
  fault_count
};

/// The device's record of a fault.
struct Stray {
  std::uint64_t address = 0;      ///< As the kernel sees it, or 0 if there was none.
  std::uint64_t first_block = 0;  ///< Of the slab, for an access outside the window.
};

/// By window, and then by Fault.
using Strays = std::array<std::array<Stray, fault_count>, argument_capacity>;

struct SlabTable {
  std::uint32_t first_block = 0;  ///< Along the axis that is split.
  std::uint32_t blocks = 0;
  std::uint32_t grid_blocks = 0;  ///< Of the whole grid.
  Strays* strays = nullptr;       ///< In memory that the kernel can write.
  /// Window 0 covers all untagged addresses, and maps each to itself.
  std::array<Window, argument_capacity> windows = {
      Window{0, std::int64_t{1} << window_shift, std::int64_t{1} << window_shift}};

  /// The kernel takes only the windows that it has, after window 0.
  static constexpr std::size_t bytes_for(std::size_t own_windows) {
    return offsetof(SlabTable, windows) + (1 + own_windows) * sizeof(Window);
  }
};

}  // namespace tilewright
