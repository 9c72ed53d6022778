// Lays the factors out for each variant.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/solve/detail/phases.hpp"

namespace tilewright::sparse {

struct Table {
  /// Writes the head that all variants share: a scale and a slot for each row. A body of up to
  /// `body_bytes` is then added without moving the table.
  explicit Table(const Lu& lu, std::size_t body_bytes = 0);

  /// Adds that many zeros to the body, aligned, and returns their offset there.
  Index grow(std::size_t count);
  template <class T>
  T* body_at(Index offset) {
    return reinterpret_cast<T*>(bytes.data() + body_start_ + offset);
  }
  /// Adds to the body, aligned, and returns the offset there.
  template <class T>
  Index append(const std::vector<T>& items) {
    const Index offset = grow(items.size() * sizeof(T));
    std::ranges::copy(items, body_at<T>(offset));
    return offset;
  }

  std::vector<std::byte> bytes;
  std::vector<TablePart> launches;
  bool needs_placing = true;  ///< Whether B must be put into X's slots before those launches.

 private:
  Index body_start_;
};

Table column_table(const Lu& lu);
/// Its launches are one for each level.
Table level_table(const Lu& lu);
/// A level of more than `spread` rows keeps a launch of its own, and those between share one.
std::vector<TablePart> join_narrow_levels(const std::vector<TablePart>& levels, Index spread);

struct PacketLayout {
  int warps;
  int depth;   ///< 2 or 4.
  Index fill;  ///< For `with_inverses`, or 0 for none.
};

/// The matrix's rows and the spare slots must number less than `no_slot`.
Table packet_table(const Lu& lu, const PacketLayout& layout);

}  // namespace tilewright::sparse
