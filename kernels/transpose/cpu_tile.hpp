// What the host transposes share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/matrix.hpp"

namespace tilewright {

/// Below this many elements, waking other threads costs more than it saves.
inline constexpr Index worth_threads = 1 << 17;

/// An element as bytes, at any alignment.
template <int Bytes>
struct RawElement {
  std::byte bytes[Bytes];
};

/// Calls `function` with a RawElement of that size, so that it is compiled for each.
template <class Function>
void with_element(int element_bytes, const Function& function) {
  if (element_bytes == 1) function(RawElement<1>{});
  if (element_bytes == 2) function(RawElement<2>{});
  if (element_bytes == 4) function(RawElement<4>{});
  if (element_bytes == 8) function(RawElement<8>{});
  if (element_bytes == 16) function(RawElement<16>{});
}

template <class Element>
Element* row_start(const Matrix& matrix, Index row) {
  return static_cast<Element*>(matrix.data) + row * matrix.stride;
}

/// The host's counterpart of a padded shared tile. A cache has sets as shared memory has banks, and
/// the rows of a matrix with a power-of-two stride all fall into the same few.
template <class Element>
class CpuTile {
 public:
  explicit CpuTile(Index side)
      : side_(side), pitch_(side + cache_line / sizeof(Element)), buffer_(side * pitch_) {}

  void load(const Matrix& from, Index row, Index col) {
    rows_ = std::min(side_, from.rows - row);
    cols_ = std::min(side_, from.cols - col);
    for (Index i = 0; i < rows_; ++i) {
      std::copy_n(row_start<Element>(from, row + i) + col, cols_, &buffer_[i * pitch_]);
    }
  }

  void store_transposed(const Matrix& to, Index row, Index col) const {
    // Bytes may alias anything, so members would be read again after every store.
    const Index rows = rows_;
    const Index pitch = pitch_;
    for (Index j = 0; j < cols_; ++j) {
      const Element* column = &buffer_[j];
      Element* out = row_start<Element>(to, row + j) + col;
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
