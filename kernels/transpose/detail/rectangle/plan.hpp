// How a dense matrix that is not square is transposed in place, with little scratch.
//
// A tall matrix is cut into slabs of whole rows, and what is left over is its tail. Then:
//   1. Each slab is transposed by an ordinary kernel. The first goes to scratch, which makes room
//      for the second, and so on. A row of a transposed slab is a piece of a row of the result.
//   2. The pieces move to their places (pieces.cuh), still as long runs of memory.
//   3. If there is a tail, the rows move apart to make room for it.
// So every byte moves twice, or more with a tail. A flat matrix takes the same steps backwards.
#pragma once

#include <vector>

#include "kernels/transpose/detail/rectangle/pieces.cuh"
#include "runtime/core/matrix.hpp"

namespace tilewright {

/// Rows in the matrix's memory, or in scratch.
struct Region {
  bool in_scratch;
  Index offset;  ///< In elements.
  Index rows;
  Index cols;
  Index stride = cols;
};

struct SlabStep {
  enum Kind { copy, transpose, permute };

  Kind kind;
  Region from;  ///< For `permute`, the pieces.
  Region to;    ///< For `permute`, the saved ones.
};

/// The steps of one such transpose. They are plain arithmetic, and need no device.
class RectanglePlan {
 public:
  /// These two limits keep the number of pieces within 32 bits.
  static constexpr Index most_parts = 2048;
  static constexpr Index longest_short_side = 1 << 19;

  /// Scratch is at most one part in `parts` of the matrix.
  RectanglePlan(Index rows, Index cols, int element_bytes, Index parts);

  Index scratch_elements() const { return scratch_rows_ * pieces_.fields; }
  const Pieces& pieces() const { return pieces_; }
  std::vector<SlabStep> steps() const;

 private:
  void transpose_slabs(std::vector<SlabStep>& steps) const;
  void insert_tail(std::vector<SlabStep>& steps) const;

  Index length_;  ///< The long side.
  Index slab_rows_;
  Index scratch_rows_;
  Pieces pieces_;
};

/// Throws an InputError for a matrix that is neither square nor within the plan's limit.
void require_sides_in_place(Index rows, Index cols);

}  // namespace tilewright
