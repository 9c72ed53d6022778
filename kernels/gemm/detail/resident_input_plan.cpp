// Slot 0 holds the resident block. Then each stream has a slot for the other input and one for C.
// Any scratch comes last.
#include <fmt/format.h>

#include <algorithm>

#include "kernels/gemm/detail/plan.hpp"

namespace tilewright {

ResidentInputPlan::ResidentInputPlan(int kept, const Budget& budget)
    : GemmPlan(budget),
      kept_(kept),
      width_(panel_width(passing_length(), std::max(kept_length(), shape_.k))) {
  keep_streams_for(divide_up(passing_length(), width_));
  block_ =
      even_piece(kept_length(), largest_side(kept_length(), [this](Index side) { block_ = side; }));
}

std::vector<std::size_t> ResidentInputPlan::slot_bytes() const {
  std::vector<std::size_t> slots = {padded_slot(kept_, block_, shape_.k)};
  for (int stream = 0; stream < streams(); ++stream) {
    slots.push_back(padded_slot(passing(), width_, shape_.k));
    slots.push_back(padded_slot(gemm_c, width_, block_));
  }
  return with_scratch(slots);
}

Traffic ResidentInputPlan::traffic(bool reads_output) const {
  const Index blocks = divide_up(kept_length(), block_);
  return keeps_a() ? traffic_of(1, blocks, reads_output) : traffic_of(blocks, 1, reads_output);
}

Arguments ResidentInputPlan::tile_shapes() const {
  const Matrix c = keeps_a() ? dense(block_, width_) : dense(width_, block_);
  return with_shapes({dense(c.rows, shape_.k), dense(shape_.k, c.cols), c});
}

std::string ResidentInputPlan::describe() const {
  const Matrix block = tile_shapes()[kept_];
  const Index blocks = divide_up(kept_length(), block_);
  return fmt::format("{} stays, in {} block{} of {}x{}, and {} and C pass in panels {} wide",
                     keeps_a() ? "A" : "B", blocks, blocks == 1 ? "" : "s", block.rows, block.cols,
                     keeps_a() ? "B" : "A", width_);
}

void ResidentInputPlan::walk(StepSink& sink, bool reads_output) const {
  const auto input = [this](int index, Index first, Index count, int slot) {
    return padded_tile(index == gemm_a ? Tile{index, first, 0, count, shape_.k, slot}
                                       : Tile{index, 0, first, shape_.k, count, slot});
  };
  const int scratch = scratch_slot();
  int stream = 0;
  for (Index block = 0; block < kept_length(); block += block_) {
    const Tile kept = input(kept_, block, std::min(block_, kept_length() - block), 0);
    sink.upload(kept, stream);
    for (Index first = 0; first < passing_length(); first += width_) {
      const Tile panel =
          input(passing(), first, std::min(width_, passing_length() - first), 1 + 2 * stream);
      const Tile& a = keeps_a() ? kept : panel;
      const Tile& b = keeps_a() ? panel : kept;
      const Tile c = padded_tile({gemm_c, a.row, b.col, a.rows, b.cols, panel.slot + 1,
                                  reads_output ? Use::update : Use::write});
      sink.upload(panel, stream);
      if (reads_output) sink.upload(c, stream);
      sink.compute({{a, b, c}, scratch}, stream);
      sink.download(c, stream);
      stream = (stream + 1) % streams();
    }
  }
}

}  // namespace tilewright
