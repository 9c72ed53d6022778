#include "kernels/map/detail/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/quantities.hpp"

namespace tilewright {

constexpr int input = 0;
constexpr int output = 1;

MapPlan::MapPlan(const Budget& budget)
    : Plan(budget), in_(argument(input)), out_(argument(output)) {
  constexpr Index rounding = 2 * 256;  // Bytes that aligning the two buffers may take.
  run_ = (budget.chunk * Index{kib} - rounding) / (in_.cols + out_.cols);
  if (run_ > 256) run_ -= run_ % 256;  // So that each copy starts as aligned as the arrays do.
  run_ = std::clamp<Index>(run_, 1, in_.rows);
  keep_streams_for(divide_up(in_.rows, run_));
}

std::vector<std::size_t> MapPlan::slot_bytes() const {
  std::vector<std::size_t> slots;
  for (int stream = 0; stream < streams(); ++stream) {
    slots.push_back(slot_size(input, run_ * in_.cols));
    slots.push_back(slot_size(output, run_ * out_.cols));
  }
  return slots;
}

Arguments MapPlan::tile_shapes() const {
  return with_shapes({dense(run_, in_.cols), dense(run_, out_.cols)});
}

std::string MapPlan::describe() const {
  return fmt::format("{} runs of {} elements", divide_up(in_.rows, run_), run_);
}

void MapPlan::walk(StepSink& sink, bool /*reads_output*/) const {
  int stream = 0;
  for (Index first = 0; first < in_.rows; first += run_) {
    const Index count = std::min(run_, in_.rows - first);
    const Tile in = {input, first, 0, count, in_.cols, 2 * stream};
    const Tile out = {output, first, 0, count, out_.cols, 2 * stream + 1, Use::write};
    sink.upload(in, stream);
    sink.compute({{in, out}}, stream);
    sink.download(out, stream);
    stream = (stream + 1) % streams();
  }
}

}  // namespace tilewright
