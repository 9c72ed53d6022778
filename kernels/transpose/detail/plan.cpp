#include "kernels/transpose/detail/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright {
namespace {

constexpr int input = 0;
constexpr int output = 1;
constexpr int in_place = 0;

bool only_uploads(const Budget& budget) {
  return !budget.in_reach[input] && budget.in_reach[output];
}

/// Copies are slow on short rows, so a tile that is copied both ways is square, and one that is
/// only uploaded is wide. A skinny matrix gets longer tiles of the same area.
Matrix tile_for(const Budget& budget) {
  const Matrix& in = budget.arguments[input];
  constexpr Index kernel_tile = 64;
  const Index side = budget.chunk;
  const Index rows = only_uploads(budget) ? std::min(side, round_up(side / 4, kernel_tile)) : side;
  const Index cols = std::min(in.cols, side * side / std::min(in.rows, rows));
  return dense(std::min(in.rows, side * side / cols), cols);
}

/// Where the transpose of a tile belongs, in the next slot.
Tile mirror_of(const Tile& in, int argument) {
  return {argument, in.col, in.row, in.cols, in.rows, in.slot + 1, Use::write};
}

}  // namespace

TransposePlan::TransposePlan(const Budget& budget) : TransposePlan(tile_for(budget), budget) {}

TransposePlan::TransposePlan(const Matrix& tile, const Budget& budget)
    : Plan(budget), in_(argument(input)), tile_(tile) {
  keep_streams_for(tile_count(in_, tile.rows, tile.cols));
}

std::vector<std::size_t> TransposePlan::slot_bytes() const {
  std::vector<std::size_t> slots;
  for (int stream = 0; stream < streams(); ++stream) {
    for (const int index : {input, output}) slots.push_back(slot_size(index, elements(tile_)));
  }
  return slots;
}

Arguments TransposePlan::tile_shapes() const {
  return with_shapes({tile_, dense(tile_.cols, tile_.rows)});
}

// A zero-copy kernel accesses its operand over PCIe, which may make it slow.
bool TransposePlan::launches_are_brief() const {
  return !budget().in_reach[input] && !budget().in_reach[output];
}

std::string TransposePlan::describe() const {
  return fmt::format("{} tiles of {}x{}", tile_count(in_, tile_.rows, tile_.cols), tile_.rows,
                     tile_.cols);
}

void TransposePlan::walk(StepSink& sink, bool /*reads_output*/) const {
  const Index down = divide_up(in_.rows, tile_.rows);
  const Index across = divide_up(in_.cols, tile_.cols);
  // A kernel that writes to the host is faster while it stays on the same pages of the output.
  const bool along_output = only_uploads(budget());
  for (Index index = 0; index < down * across; ++index) {
    const Index row = (along_output ? index % down : index / across) * tile_.rows;
    const Index col = (along_output ? index / down : index % across) * tile_.cols;
    const Index rows = std::min(tile_.rows, in_.rows - row);
    const Index cols = std::min(tile_.cols, in_.cols - col);
    const int stream = static_cast<int>(index % streams());
    const Tile in = {input, row, col, rows, cols, stream * slots_per_stream};
    sink.upload(in, stream);
    sink.compute({{in, mirror_of(in, output)}}, stream);
    sink.download(mirror_of(in, output), stream);
  }
}

InplaceTransposePlan::InplaceTransposePlan(const Budget& budget)
    : Plan(budget), side_(argument(in_place).rows), tile_(std::min(side_, budget.chunk)) {
  const Index across = divide_up(side_, tile_);
  keep_streams_for(across * (across + 1) / 2);
}

std::vector<std::size_t> InplaceTransposePlan::slot_bytes() const {
  return std::vector(streams() * slots_per_stream, slot_size(in_place, tile_ * tile_));
}

Arguments InplaceTransposePlan::tile_shapes() const { return with_shapes({dense(tile_, tile_)}); }

std::string InplaceTransposePlan::describe() const {
  return fmt::format("{0} tiles of {1}x{1}, in mirror pairs",
                     tile_count(dense(side_, side_), tile_, tile_), tile_);
}

void InplaceTransposePlan::walk(StepSink& sink, bool /*reads_output*/) const {
  int stream = 0;
  const auto upload_and_transpose = [&](Index row, Index col, int slot) {
    const Tile in = {in_place, row, col, std::min(tile_, side_ - row), std::min(tile_, side_ - col),
                     slot};
    sink.upload(in, stream);
    sink.compute({{in, mirror_of(in, in_place)}}, stream);
    return mirror_of(in, in_place);
  };
  for (Index row = 0; row < side_; row += tile_) {
    for (Index col = 0; col <= row; col += tile_) {
      // The second tile is downloaded first. Its slot makes it wait for both uploads, and the first
      // tile then follows it on the same stream.
      const Tile first_back = upload_and_transpose(row, col, stream * slots_per_stream);
      if (col != row)
        sink.download(upload_and_transpose(col, row, stream * slots_per_stream + 2), stream);
      sink.download(first_back, stream);
      stream = (stream + 1) % streams();
    }
  }
}

}  // namespace tilewright
