#include "kernels/transpose/plan.hpp"

#include <algorithm>

namespace tilewright {

TransposePlan::TransposePlan(Index rows, Index cols, const Budget& budget)
    : in_(dense(rows, cols)), element_bytes_(budget.element_bytes) {
  // Square where the matrix allows it. A skinny matrix gets tiles as much longer as they are thin.
  const Index area = budget.chunk * budget.chunk;
  tile_cols_ = std::min(cols, area / std::min(rows, budget.chunk));
  tile_rows_ = std::min(rows, area / tile_cols_);
  streams_ =
      static_cast<int>(std::min<Index>(budget.streams, tile_count(in_, tile_rows_, tile_cols_)));
}

std::vector<std::size_t> TransposePlan::slot_bytes() const {
  return std::vector(streams_ * slots_per_stream,
                     slot_size(tile_rows_ * tile_cols_, element_bytes_));
}

double TransposePlan::link_bytes() const { return 2.0 * elements(in_) * element_bytes_; }

void TransposePlan::walk(StepSink& sink, bool /*reads_output*/) const {
  int stream = 0;
  for (Index row = 0; row < in_.rows; row += tile_rows_) {
    for (Index col = 0; col < in_.cols; col += tile_cols_) {
      const Tile in = {stream * slots_per_stream, std::min(tile_rows_, in_.rows - row),
                       std::min(tile_cols_, in_.cols - col)};
      const Tile out = {in.slot + 1, in.cols, in.rows};
      sink.upload({stream, &Operands::a, row, col, in});
      sink.compute({.stream = stream, .a = in, .b = {}, .c = out});
      sink.download({stream, &Operands::c, col, row, out});
      stream = (stream + 1) % streams_;
    }
  }
}

InplaceTransposePlan::InplaceTransposePlan(Index side, const Budget& budget)
    : side_(side), element_bytes_(budget.element_bytes), tile_(std::min(side, budget.chunk)) {
  const Index across = divide_up(side, tile_);
  streams_ = static_cast<int>(std::min<Index>(budget.streams, across * (across + 1) / 2));
}

std::vector<std::size_t> InplaceTransposePlan::slot_bytes() const {
  return std::vector(streams_ * slots_per_stream, slot_size(tile_ * tile_, element_bytes_));
}

double InplaceTransposePlan::link_bytes() const { return 2.0 * side_ * side_ * element_bytes_; }

void InplaceTransposePlan::walk(StepSink& sink, bool /*reads_output*/) const {
  int stream = 0;
  const auto send_up = [&](Index row, Index col, int slot) {
    const Tile in = {slot, std::min(tile_, side_ - row), std::min(tile_, side_ - col)};
    const Tile out = {slot + 1, in.cols, in.rows};
    sink.upload({stream, &Operands::c, row, col, in});
    sink.compute({.stream = stream, .a = in, .b = {}, .c = out});
    return Transfer{stream, &Operands::c, col, row, out};
  };
  for (Index row = 0; row < side_; row += tile_) {
    for (Index col = 0; col <= row; col += tile_) {
      const Transfer lower_back = send_up(row, col, stream * slots_per_stream);
      if (col != row) sink.download(send_up(col, row, stream * slots_per_stream + 2));
      sink.download(lower_back);
      stream = (stream + 1) % streams_;
    }
  }
}

}  // namespace tilewright
