#include "kernels/gemm/plan.hpp"

#include <algorithm>

namespace tilewright {
namespace {

constexpr Index least_side = 16;
constexpr Index kernel_tile = 128;  // A block that is a multiple of this has no ragged tiles.

/// Rows in a slot start on 16-byte boundaries, however odd the problem.
Index padded(Index cols) { return round_up(cols, 4); }

/// No more pieces than `side` would give, but even ones: a thin last block is mostly traffic.
Index even_piece(Index length, Index side) {
  const Index even = divide_up(length, divide_up(length, side));
  return std::min({length, side, round_up(even, kernel_tile)});
}

}  // namespace

GemmPlan::GemmPlan(Index m, Index n, Index k, const Budget& budget)
    : m_(m),
      n_(n),
      k_(k),
      element_bytes_(budget.element_bytes),
      depth_(std::clamp<Index>(k, 1, budget.chunk)),
      streams_(static_cast<int>(std::clamp<Index>(divide_up(k, depth_), 1, budget.streams))) {
  Index fits = least_side;
  Index too_large = std::max({m, n, least_side}) + 1;
  while (too_large - fits > 1) {
    const Index side = fits + (too_large - fits) / 2;
    cut_blocks(side);
    (peak_bytes() <= budget.limit ? fits : too_large) = side;
  }
  block_rows_ = even_piece(m, fits);
  block_cols_ = even_piece(n, fits);
}

void GemmPlan::cut_blocks(Index side) {
  block_rows_ = std::min(m_, side);
  block_cols_ = std::min(n_, side);
}

std::vector<std::size_t> GemmPlan::slot_bytes() const {
  std::vector<std::size_t> slots = {slot_size(block_rows_ * padded(block_cols_), element_bytes_)};
  for (int stream = 0; stream < streams_; ++stream) {
    slots.push_back(slot_size(block_rows_ * padded(depth_), element_bytes_));
    slots.push_back(slot_size(depth_ * padded(block_cols_), element_bytes_));
  }
  return slots;
}

double GemmPlan::link_bytes() const {
  const double a = static_cast<double>(m_ * k_) * divide_up(n_, block_cols_);
  const double b = static_cast<double>(k_ * n_) * divide_up(m_, block_rows_);
  return (a + b + m_ * n_) * element_bytes_;
}

void GemmPlan::walk(StepSink& sink, bool reads_output) const {
  int stream = 0;
  for (Index row = 0; row < m_; row += block_rows_) {
    for (Index col = 0; col < n_; col += block_cols_) {
      const Index cols = std::min(block_cols_, n_ - col);
      const Tile c = {0, std::min(block_rows_, m_ - row), cols, padded(cols)};
      if (reads_output) sink.upload({stream, &Operands::c, row, col, c});

      // With a k of 0 there is still one, empty, panel: C must be scaled.
      for (Index front = 0; front == 0 || front < k_; front += depth_) {
        stream = (stream + 1) % streams_;
        const Index depth = std::min(depth_, k_ - front);
        const Tile a = {1 + 2 * stream, c.rows, depth, padded(depth)};
        const Tile b = {2 + 2 * stream, depth, c.cols, c.stride};
        if (depth > 0) {
          sink.upload({stream, &Operands::a, row, front, a});
          sink.upload({stream, &Operands::b, front, col, b});
        }
        sink.compute({stream, a, b, c, front > 0});
      }
      sink.download({stream, &Operands::c, row, col, c});
    }
  }
}

}  // namespace tilewright
