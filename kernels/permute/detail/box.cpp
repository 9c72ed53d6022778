#include "kernels/permute/detail/box.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "runtime/core/matrix.hpp"

namespace tilewright {
namespace {

constexpr Index word_bytes = 4;
constexpr Index sector_bytes = 32;
constexpr Index line_bytes = 128;

TensorOrder order_by(const PermuteParams& params, Index PermuteAxis::*stride) {
  TensorOrder order = {.rank = params.rank};
  for (int i = 0; i < params.rank; ++i) {
    order.length[i] = params.axis[i].length;
    order.stride[i] = params.axis[i].*stride;
  }
  order.axes = Tensor{order.rank, order.length, order.stride}.memory_order();
  for (order.contiguous = 1; order.contiguous < order.rank; ++order.contiguous) {
    const int inner = order.axes[order.contiguous - 1];
    if (order.stride[order.axes[order.contiguous]] != order.stride[inner] * order.length[inner])
      break;
  }
  return order;
}

/// Tiles that are one row of this tensor, from one element up to `most_elements`. They take the
/// axes from the innermost out, and cut the last into equal parts, or at sectors or cache lines.
std::vector<Extents> rows_of(const TensorOrder& order, int element_bytes, Index most_elements) {
  Extents row;
  row.fill(1);
  std::vector<Extents> rows = {row};
  Index inner = 1;
  for (int i = 0; i < order.rank && inner <= most_elements; ++i) {
    const int axis = order.axes[i];
    const Index length = order.length[axis];
    const Index most = std::min(length, most_elements / inner);
    std::vector<Index> extents = {most};
    for (Index wanted = most; wanted > 1; wanted = wanted * 7 / 8) {
      const Index even = divide_up(length, divide_up(length, wanted));
      extents.push_back(even);
      for (const Index boundary : {word_bytes, sector_bytes, line_bytes})
        extents.push_back(round_up(even, boundary / std::gcd(boundary, inner * element_bytes)));
    }
    std::ranges::sort(extents);
    for (const Index extent : extents) {
      if (extent <= row[axis] || extent > most) continue;
      row[axis] = extent;
      rows.push_back(row);
    }
    if (most < length) break;
    inner *= length;
  }
  return rows;
}

}  // namespace

TensorOrder TensorOrder::of_input(const PermuteParams& params) {
  return order_by(params, &PermuteAxis::in_stride);
}

TensorOrder TensorOrder::of_output(const PermuteParams& params) {
  return order_by(params, &PermuteAxis::out_stride);
}

int TensorOrder::row_rank(const Extents& tile) const {
  int count = 1;
  while (count < contiguous && tile[axes[count - 1]] == length[axes[count - 1]]) ++count;
  return count;
}

Index TensorOrder::row_length(const Extents& tile) const {
  Index elements = 1;
  for (int i = row_rank(tile) - 1; i >= 0; --i) elements *= tile[axes[i]];
  return elements;
}

Index TensorOrder::row_alignment(const Extents& tile, int row_rank) const {
  const int last = axes[row_rank - 1];
  Index starts = Index{1} << 20;
  if (tile[last] < length[last]) starts |= tile[last] * stride[last];
  for (int i = row_rank; i < rank; ++i) starts |= stride[axes[i]];
  return starts & -starts;
}

Extents choose_box(const PermuteParams& params, int element_bytes, Index most_elements,
                   const BoxCosts& costs, const std::function<bool(const Extents&)>& fits) {
  const TensorOrder in = TensorOrder::of_input(params);
  const TensorOrder out = TensorOrder::of_output(params);
  const std::vector<Extents> out_rows = rows_of(out, element_bytes, most_elements);

  Extents best = out_rows.front();
  double least = std::numeric_limits<double>::infinity();
  for (const Extents& in_row : rows_of(in, element_bytes, most_elements)) {
    for (const Extents& out_row : out_rows) {
      Extents tile = in_row;
      Extents tiles{};
      double elements = 1;
      double tile_count = 1;
      for (int i = 0; i < params.rank; ++i) {
        tile[i] = std::max(in_row[i], out_row[i]);
        tiles[i] = divide_up(in.length[i], tile[i]);
        elements *= static_cast<double>(tile[i]);
        tile_count *= static_cast<double>(tiles[i]);
      }
      if (elements > static_cast<double>(most_elements)) break;

      const auto cost_of_rows = [&](const TensorOrder& order, double each, double misaligned,
                                    double odd) {
        const int row_rank = order.row_rank(tile);
        auto count = static_cast<double>(tiles[order.axes[row_rank - 1]]);
        for (int i = row_rank; i < order.rank; ++i)
          count *= static_cast<double>(order.length[order.axes[i]]);
        const Index alignment = order.row_alignment(tile, row_rank) * element_bytes;
        return count * (each + (alignment < sector_bytes ? misaligned : 0) +
                        (alignment < word_bytes ? odd : 0));
      };
      const double cost =
          tile_count * costs.tile + cost_of_rows(in, costs.in_row, costs.misaligned_in_row, 0) +
          cost_of_rows(out, costs.out_row, costs.misaligned_out_row, costs.odd_out_row);
      if (cost >= least || (fits && !fits(tile))) continue;
      least = cost;
      best = tile;
    }
  }
  return best;
}

}  // namespace tilewright
