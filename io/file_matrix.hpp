#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "io/files.hpp"

namespace tilewright {

/// A matrix in an open file that someone else owns. It is stored as vertical strips, one after
/// another and each row-major, so a tile as wide as a strip is one run on the disk. An ordinary
/// row-major matrix has one strip.
struct FileMatrix {
  /// A rectangle of the matrix, and where it is in memory.
  struct Part {
    std::int64_t row;
    std::int64_t col;
    std::int64_t rows;
    std::int64_t cols;
    void* data;
    std::int64_t stride;
  };

  /// A progress callback, called with the byte count of each completed read or write.
  using Moved = std::function<void(std::size_t)>;

  /// Converts that many contiguous elements in place.
  using Convert = std::function<void(std::byte*, std::int64_t)>;

  /// For elements that are wider in memory than in the file. `read` converts them afterwards, and
  /// `write` beforehand, which spoils the part's memory.
  struct Conversion {
    std::int64_t memory_bytes;
    Convert convert;
  };

  const Descriptor* file = nullptr;
  std::string name{};  ///< For errors.
  std::size_t offset = 0;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t element_bytes = 0;
  std::int64_t strip_cols = cols;
  /// For big-endian data, the size of the numbers that `read` byte-swaps. Otherwise 0.
  int swapped_bytes = 0;
  std::optional<Conversion> conversion{};

  std::size_t bytes() const { return rows * cols * element_bytes; }
  /// The size of an element in a part's memory.
  std::int64_t memory_bytes() const {
    return conversion ? conversion->memory_bytes : element_bytes;
  }

  void read(const Part& part, const Moved& moved) const;
  void write(const Part& part, const Moved& moved) const;
  /// Waits until all that has been written is on the disk.
  void flush() const;
};

}  // namespace tilewright
