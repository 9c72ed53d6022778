#pragma once

#include <algorithm>
#include <cstddef>

#include "device/stream.hpp"

namespace tilewright {

/// Copies within host memory with non-temporal stores, for data that this core will not read again.
void copy_non_temporal(const Copy& copy);

/// Calls `visit` on parts of `copy`, in order, none of which is over `most_bytes`.
template <class Visit>
void for_each_piece(Copy copy, std::size_t most_bytes, const Visit& visit) {
  if (copy.rows == 0 || copy.row_bytes == 0) return;
  if (copy.to_pitch == copy.row_bytes && copy.from_pitch == copy.row_bytes) {
    copy = {copy.to, copy.from, copy.rows * copy.row_bytes};
  }
  const std::size_t rows = std::max<std::size_t>(1, most_bytes / copy.row_bytes);
  for (std::size_t row = 0; row < copy.rows; row += rows) {
    for (std::size_t done = 0; done < copy.row_bytes; done += most_bytes) {
      visit(Copy{.to = static_cast<std::byte*>(copy.to) + row * copy.to_pitch + done,
                 .from = static_cast<const std::byte*>(copy.from) + row * copy.from_pitch + done,
                 .row_bytes = std::min(most_bytes, copy.row_bytes - done),
                 .rows = std::min(rows, copy.rows - row),
                 .to_pitch = copy.to_pitch,
                 .from_pitch = copy.from_pitch});
    }
  }
}

}  // namespace tilewright
