// The first slots hold the strips of C's block. Then each stream has a slot for A and one for B.
// Any sums and scratch come last.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "kernels/gemm/detail/panel_carry.hpp"
#include "kernels/gemm/detail/plan.hpp"

namespace tilewright {

constexpr Index most_strips = 4;

ResidentOutputPlan::ResidentOutputPlan(const Budget& budget)
    : GemmPlan(budget), depth_(panel_width(shape_.k, std::max(shape_.m, shape_.n))) {
  keep_streams_for(divide_up(shape_.k, depth_));
  const auto cut_rows = [this](Index side) { block_rows_ = std::min(shape_.m, side); };
  const auto cut_cols = [this](Index side) { block_cols_ = std::min(shape_.n, side); };

  // A thin C has deeper panels only if they fit. So a limit that suits the tiles of a file also
  // suits the thin ones at its edges.
  cut_rows(least_side);
  cut_cols(least_side);
  if (const std::size_t deep_bytes = peak_bytes(); deep_bytes > budget.limit) {
    const Index deep = std::exchange(depth_, std::min(depth_, budget.chunk));
    if (peak_bytes() >= deep_bytes) depth_ = deep;  // A single panel needs no sums.
  }

  // A square block moves the fewest bytes. Memory freed by evening out one side goes to the other.
  const Index square = largest_side(std::max(shape_.m, shape_.n), [&](Index side) {
    cut_rows(side);
    cut_cols(side);
  });
  block_rows_ = even_piece(shape_.m, square);
  block_cols_ = even_piece(shape_.n, largest_side(shape_.n, cut_cols));
  block_rows_ = even_piece(shape_.m, largest_side(shape_.m, cut_rows));
}

// A multiple of 16 rows fills its slot exactly, so the strips together are one matrix.
Index ResidentOutputPlan::strip_rows() const {
  if (streams() == 1 || budget().in_reach[gemm_c]) return block_rows_;
  return round_up(divide_up(block_rows_, most_strips), block_rows_ >= 1024 ? 128 : least_side);
}

int ResidentOutputPlan::strips() const {
  return static_cast<int>(divide_up(block_rows_, strip_rows()));
}

const ElementType* ResidentOutputPlan::sum_type() const {
  if (!reduces()) return nullptr;
  if (element_size() == 2) return &element_type("f32");
  const bool carries = element_size() == 4 && budget().math == Math::split &&
                       shape_.m * shape_.n < least_c_without_carry;
  return carries ? &element_type("bf16") : nullptr;
}

std::vector<std::size_t> ResidentOutputPlan::slot_bytes() const {
  std::vector<std::size_t> slots;
  for (Index top = 0; top < block_rows_; top += strip_rows()) {
    slots.push_back(padded_slot(gemm_c, std::min(strip_rows(), block_rows_ - top), block_cols_));
  }
  for (int stream = 0; stream < streams(); ++stream) {
    slots.push_back(padded_slot(gemm_a, block_rows_, depth_));
    slots.push_back(padded_slot(gemm_b, depth_, block_cols_));
  }
  if (const ElementType* const sums = sum_type())
    slots.push_back(round_up(block_rows_ * padded(block_cols_) * sums->bytes, 256));
  return with_scratch(slots);
}

Traffic ResidentOutputPlan::traffic(bool reads_output) const {
  Traffic result =
      traffic_of(divide_up(shape_.n, block_cols_), divide_up(shape_.m, block_rows_), reads_output);
  result.bursts_down = true;
  return result;
}

Arguments ResidentOutputPlan::tile_shapes() const {
  const Index depth = std::min(depth_, shape_.k);
  return with_shapes(
      {dense(block_rows_, depth), dense(depth, block_cols_), dense(block_rows_, block_cols_)});
}

std::string ResidentOutputPlan::describe() const {
  const Index blocks = output_blocks();
  return fmt::format("C stays, in {} block{} of {}x{}, and A and B pass in panels {} deep", blocks,
                     blocks == 1 ? "" : "s", block_rows_, block_cols_, depth_);
}

void ResidentOutputPlan::walk(StepSink& sink, bool reads_output) const {
  const auto [m, n, k] = shape_;
  const ElementType* const sums = sum_type();
  const int scratch = scratch_slot();
  int stream = 0;
  for (Index row = 0; row < m; row += block_rows_) {
    for (Index col = 0; col < n; col += block_cols_) {
      Tile c = {gemm_c,
                row,
                col,
                std::min(block_rows_, m - row),
                std::min(block_cols_, n - col),
                0,
                reads_output ? Use::update : Use::write,
                padded(block_cols_)};
      c.slot_count = strips();

      // With a k of 0 there is still one, empty, panel: C must be scaled.
      for (Index front = 0; front == 0 || front < k; front += depth_) {
        stream = (stream + 1) % streams();
        const Index depth = std::min(depth_, k - front);
        const int slot = strips() + 2 * stream;
        const bool last = front + depth_ >= k;
        if (front > 0) c.use = Use::reduce;
        Compute step = {{padded_tile({gemm_a, row, front, c.rows, depth, slot}),
                         padded_tile({gemm_b, front, col, depth, c.cols, slot + 1}), c},
                        scratch};
        if (sums != nullptr) {
          // The first panel starts the sums, and the last one reads them to write C.
          const Use use = front == 0 ? Use::write : last ? Use::read : Use::reduce;
          step.tiles.push_back({.rows = c.rows,
                                .cols = c.cols,
                                .slot = strips() + 2 * streams(),
                                .use = use,
                                .stride = c.stride,
                                .own_type = sums});
        }
        if (depth > 0) {
          sink.upload(step.tiles[gemm_a], stream);
          sink.upload(step.tiles[gemm_b], stream);
        }
        if (front == 0 || last) {
          add_in_strips(sink, step, stream, last);
        } else {
          sink.compute(step, stream);
        }
      }
    }
  }
}

void ResidentOutputPlan::add_in_strips(StepSink& sink, const Compute& step, int stream,
                                       bool last) const {
  const Tile& block = step.tiles[gemm_c];
  for (Index top = 0; top < block.rows; top += strip_rows()) {
    Compute strip = step;
    Tile& a = strip.tiles[gemm_a];
    Tile& c = strip.tiles[gemm_c];
    a.row = c.row = block.row + top;
    a.rows = c.rows = std::min(strip_rows(), block.rows - top);
    a.offset = top * (argument(gemm_a).column_major ? 1 : a.stride);
    c.slot = static_cast<int>(top / strip_rows());
    c.slot_count = 1;
    if (strip.tiles.size() > gemm_sums) {
      strip.tiles[gemm_sums].rows = c.rows;
      strip.tiles[gemm_sums].offset = top * c.stride;
    }

    if (c.use == Use::update) sink.upload(c, stream);
    sink.compute(strip, stream);
    // The download uses the previous stream, which has the longest wait for its next panel.
    if (last) sink.download(c, (stream + streams() - 1) % streams());
  }
}

}  // namespace tilewright
