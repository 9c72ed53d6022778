#include "kernels/solve/detail/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/quantities.hpp"

namespace tilewright {

constexpr int input = 0;
constexpr int output = 1;
constexpr int slots_per_stream = 3;

SolvePlan::SolvePlan(const Budget& budget)
    : Plan(budget),
      whole_(argument(output)),
      width_(budget.chunk * Index{kib} / (2 * whole_.rows * argument(output).type.bytes)) {
  if (width_ > 8) width_ -= width_ % 8;  // So that a panel's rows are whole cache lines.
  width_ = std::clamp<Index>(width_, 1, whole_.cols);
  keep_streams_for(divide_up(whole_.cols, width_));
}

std::vector<std::size_t> SolvePlan::slot_bytes() const {
  const Arguments tiles = tile_shapes();
  std::vector<std::size_t> slots;
  for (int stream = 0; stream < streams(); ++stream) {
    slots.insert(slots.end(),
                 {slot_size(input, elements(tiles[input])),
                  slot_size(output, elements(tiles[output])), budget().scratch_bytes(tiles)});
  }
  return slots;
}

Arguments SolvePlan::tile_shapes() const {
  return with_shapes({dense(whole_.rows, width_), dense(whole_.rows, width_)});
}

std::string SolvePlan::describe() const {
  const Index panels = divide_up(whole_.cols, width_);
  return fmt::format("{} panel{} of {} vector{}", panels, panels == 1 ? "" : "s", width_,
                     width_ == 1 ? "" : "s");
}

void SolvePlan::walk(StepSink& sink, bool /*reads_output*/) const {
  for (Index first = 0; first < whole_.cols; first += width_) {
    const auto stream = static_cast<int>(first / width_ % streams());
    const int slot = slots_per_stream * stream;
    const Index count = std::min(width_, whole_.cols - first);
    const auto panel = [&](int index, int own_slot) {
      const Index stride = argument(index).column_major ? whole_.rows : count;
      return Tile{index, 0, first, whole_.rows, count, own_slot, argument(index).use, stride};
    };
    const Compute step = {{panel(input, slot), panel(output, slot + 1)}, slot + 2};
    sink.upload(step.tiles[input], stream);
    sink.compute(step, stream);
    sink.download(step.tiles[output], stream);
  }
}

}  // namespace tilewright
