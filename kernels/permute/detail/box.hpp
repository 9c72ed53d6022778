// The shape of a permutation's tiles, for shared memory, the CPU's cache, PCIe or a disk alike.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "kernels/permute/detail/params.cuh"
#include "runtime/core/tensor.hpp"

namespace tilewright {

/// A tile's extent along each axis of a PermuteParams.
using Extents = PerAxis;

/// How one of the two tensors lies in memory.
struct TensorOrder {
  int rank = 0;
  std::array<int, most_permute_axes> axes{};  ///< From the innermost out.
  Extents length{};                           ///< By axis, as is `stride`.
  Extents stride{};
  int contiguous = 0;  ///< How many axes, from the innermost, follow each other with no gap.

  static TensorOrder of_input(const PermuteParams& params);
  static TensorOrder of_output(const PermuteParams& params);

  /// How many axes a row of such a tile spans. All but the last of them are whole.
  int row_rank(const Extents& tile) const;
  Index row_length(const Extents& tile) const;
  /// The largest power of two, in elements, of which every row's start is a multiple, for rows
  /// that span that many axes.
  Index row_alignment(const Extents& tile, int row_rank) const;
};

/// The overhead of each row and each tile, as the number of bytes that could be moved in that time.
struct BoxCosts {
  double in_row = 0;
  double out_row = 0;
  double misaligned_in_row = 0;  ///< More, for a row that starts within a sector.
  double misaligned_out_row = 0;
  double odd_out_row = 0;  ///< Still more, for one that starts within a 32-bit word.
  double tile = 0;
};

/// The cheapest tile of those that fit. One element must fit. The tile cuts at most two axes: the
/// outermost of an input row, and that of an output row.
Extents choose_box(const PermuteParams& params, int element_bytes, Index most_elements,
                   const BoxCosts& costs, const std::function<bool(const Extents&)>& fits = {});

}  // namespace tilewright
