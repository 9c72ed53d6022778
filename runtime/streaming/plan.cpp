#include "runtime/streaming/plan.hpp"

#include <algorithm>

namespace tilewright {

std::size_t Plan::peak_bytes() const {
  std::size_t total = 0;
  for (const std::size_t bytes : slot_bytes()) total += bytes;
  return total;
}

Traffic Plan::traffic(bool /*reads_output*/) const {
  Traffic once;
  for (int i = 0; i < budget_.arguments.size(); ++i) {
    const double bytes = moved(i, static_cast<double>(elements(argument(i))));
    if (argument(i).use != Use::write) once.bytes_up += bytes;
    if (argument(i).is_written()) once.bytes_down += bytes;
  }
  once.least_bytes = once.bytes();
  return once;
}

Index Plan::output_blocks() const {
  const Matrix block = tile_shapes().output();
  return tile_count(budget_.arguments.output(), block.rows, block.cols);
}

void Plan::keep_streams_for(Index tasks) {
  budget_.streams = static_cast<int>(std::clamp<Index>(tasks, 1, budget_.streams));
}

Arguments Plan::with_shapes(std::initializer_list<Matrix> shapes) const {
  Arguments tiles = budget_.arguments;
  for (int i = 0; const Matrix& shape : shapes) tiles[i++].set_matrix(shape);
  return tiles;
}

std::size_t Plan::slot_size(int index, Index elements) const {
  return budget_.in_reach[index] ? 0 : round_up(elements * argument(index).type.bytes, 256);
}

double Plan::moved(int index, double elements) const {
  return budget_.in_reach[index] ? 0 : elements * argument(index).type.bytes;
}

}  // namespace tilewright
