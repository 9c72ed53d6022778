#pragma once

#include <optional>

#include "python/bindings/array.hpp"
#include "tilewright/matrix_view.hpp"

namespace tilewright::bindings {

/// An array with two axes as the library takes it: by rows, or else its transpose by rows.
struct StoredMatrix {
  /// Returns nothing if neither its rows nor its columns are contiguous. A vector is one column.
  static std::optional<StoredMatrix> of(const Array& array) {
    if (array.shape.empty() || array.shape.size() > 2) return std::nullopt;
    const std::int64_t bytes = array.element_bytes;
    const Shape shape = {array.shape[0], array.shape.size() == 2 ? array.shape[1] : 1};
    const Shape strides = {array.strides[0], array.strides.back()};
    for (const int outer : {0, 1}) {
      const std::int64_t rows = shape[outer];
      const std::int64_t cols = shape[1 - outer];
      // The stride of an axis with one element means nothing, and nor do those of an empty array.
      const std::int64_t pitch = rows > 1 && cols > 0 ? strides[outer] : cols * bytes;
      const bool is_contiguous = cols <= 1 || rows == 0 || strides[1 - outer] == bytes;
      if (is_contiguous && pitch % bytes == 0 && pitch >= cols * bytes)
        return StoredMatrix{{array.data, rows, cols, pitch / bytes}, outer == 1};
    }
    return std::nullopt;
  }

  template <class T>
  MatrixView<T> view() const {
    return {static_cast<T*>(stored.data), stored.rows, stored.cols, stored.stride};
  }

  MatrixView<void> stored;
  bool transposed = false;
};

}  // namespace tilewright::bindings
