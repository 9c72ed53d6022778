#include "cli/jobs/copy_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright {

constexpr int from = 0;
constexpr int to = 1;

CopyPlan::CopyPlan(std::size_t band_bytes, const Budget& budget)
    : Plan(budget), whole_(argument(from)) {
  const Index room = std::max<Index>(1, band_bytes / argument(from).type.bytes);
  band_ = dense(std::clamp<Index>(room / whole_.cols, 1, whole_.rows), std::min(room, whole_.cols));
  keep_streams_for(tile_count(whole_, band_.rows, band_.cols));
}

std::vector<std::size_t> CopyPlan::slot_bytes() const {
  return std::vector(streams(), slot_size(from, elements(band_)));
}

std::string CopyPlan::describe() const {
  return fmt::format("{} bands", tile_count(whole_, band_.rows, band_.cols));
}

void CopyPlan::walk(StepSink& sink, bool /*reads_output*/) const {
  int stream = 0;
  for (Index row = 0; row < whole_.rows; row += band_.rows) {
    for (Index col = 0; col < whole_.cols; col += band_.cols) {
      Tile band = {from,
                   row,
                   col,
                   std::min(band_.rows, whole_.rows - row),
                   std::min(band_.cols, whole_.cols - col),
                   stream};
      sink.upload(band, stream);
      band.argument = to;
      sink.download(band, stream);
      stream = (stream + 1) % streams();
    }
  }
}

}  // namespace tilewright
