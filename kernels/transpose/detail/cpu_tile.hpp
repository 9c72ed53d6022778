// What the host transposes share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "runtime/core/matrix.hpp"

namespace tilewright {

/// Below this many elements, waking other threads costs more than it saves.
inline constexpr Index worth_threads = 1 << 17;

/// The CPU's counterpart of a padded shared tile. Rows with a power-of-two stride all map to the
/// same few cache sets, and padding avoids those conflict misses.
template <class Element>
class CpuTile {
 public:
  explicit CpuTile(Index side)
      : side_(side), pitch_(side + cache_line / sizeof(Element)), buffer_(side * pitch_) {}

  void load(const Matrix& from, Index row, Index col) {
    rows_ = std::min(side_, from.rows - row);
    cols_ = std::min(side_, from.cols - col);
    for (Index i = 0; i < rows_; ++i) {
      std::copy_n(address_of<Element>(from, row + i, col), cols_, &buffer_[i * pitch_]);
    }
  }

  void store_transposed(const Matrix& to, Index row, Index col) const {
    // A store of bytes may alias any member, so the loop works on local copies.
    const Index rows = rows_;
    const Index pitch = pitch_;
    for (Index j = 0; j < cols_; ++j) {
      const Element* column = &buffer_[j];
      Element* out = address_of<Element>(to, row + j, col);
      for (Index i = 0; i < rows; ++i) out[i] = column[i * pitch];
    }
  }

 private:
  static constexpr Index cache_line = 64;

  Index side_;
  Index pitch_;
  std::vector<Element> buffer_;
  Index rows_ = 0;
  Index cols_ = 0;
};

}  // namespace tilewright
