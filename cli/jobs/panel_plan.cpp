#include "cli/jobs/panel_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/quantities.hpp"

namespace tilewright {
namespace {

constexpr int input = 0;
constexpr int output = 1;

constexpr int strip_slots = 2;  // One strip is written while the next is transposed.
constexpr Index strip_bytes = 32 * mib;
constexpr Index shortest_run = 32 * kib;  // Below this, a pass that regroups the matrix is faster.
constexpr Index ample_run = 256 * kib;    // A longer run only delays the first write.

/// The length of equal parts, of which as few as possible are at most `most` long.
Index even_part(Index length, Index most) { return divide_up(length, divide_up(length, most)); }

}  // namespace

std::unique_ptr<Plan> PanelPlan::make(const Budget& budget) {
  const ArrayArgument& whole = budget.arguments[input];
  const Index bytes = whole.type.bytes;
  if (elements(whole) * bytes <= strip_slots * strip_bytes || bytes > ample_run) return nullptr;
  const Index ample = ample_run / bytes;
  const Index strip = strip_bytes / bytes;

  // A panel's columns become the runs of the output, and its rows are those of the input.
  const Index tallest = std::max(ample, strip / whole.cols);
  for (Index rows = even_part(whole.rows, tallest);; rows = divide_up(rows, 2)) {
    if (rows < whole.rows && rows * bytes < 2 * shortest_run) return nullptr;
    const Index strip_cols = std::min(whole.cols, strip / rows);
    const Index strips_across = divide_up(whole.cols, strip_cols);
    for (Index most = divide_up(ample, strip_cols); most > 0; --most) {
      const Index cols = std::min(whole.cols, even_part(strips_across, most) * strip_cols);
      if (cols < whole.cols && cols * bytes < shortest_run) break;
      auto plan = std::make_unique<PanelPlan>(dense(rows, cols), strip_cols, budget);
      if (plan->peak_bytes() <= budget.limit) return plan;
    }
    if (rows == 1) return nullptr;
  }
}

PanelPlan::PanelPlan(const Matrix& panel, Index strip_cols, const Budget& budget)
    : Plan(budget),
      whole_(argument(input)),
      panel_(panel),
      strip_(dense(panel.rows, strip_cols)),
      panel_slots_(tile_count(whole_, panel.rows, panel.cols) > 1 ? 2 : 1) {}

std::vector<std::size_t> PanelPlan::slot_bytes() const {
  std::vector slots(panel_slots_, slot_size(input, elements(panel_)));
  slots.insert(slots.end(), strip_slots, slot_size(output, elements(strip_)));
  return slots;
}

Arguments PanelPlan::tile_shapes() const {
  return with_shapes({strip_, dense(strip_.cols, strip_.rows)});
}

std::string PanelPlan::describe() const {
  const Index panels = tile_count(whole_, panel_.rows, panel_.cols);
  return fmt::format("{} panel{} of {}x{}, in strips of {} columns", panels, panels == 1 ? "" : "s",
                     panel_.rows, panel_.cols, strip_.cols);
}

void PanelPlan::walk(StepSink& sink, bool /*reads_output*/) const {
  const Index down = divide_up(whole_.rows, panel_.rows);
  Index strips = 0;
  for (Index index = 0; index < tile_count(whole_, panel_.rows, panel_.cols); ++index) {
    const Index row = index % down * panel_.rows;
    const Index col = index / down * panel_.cols;
    const Tile panel = {input,
                        row,
                        col,
                        std::min(panel_.rows, whole_.rows - row),
                        std::min(panel_.cols, whole_.cols - col),
                        static_cast<int>(index % panel_slots_)};
    sink.upload(panel, 0);
    for (Index left = 0; left < panel.cols; left += strip_.cols) {
      Tile strip = panel;
      strip.col += left;
      strip.cols = std::min(strip_.cols, panel.cols - left);
      strip.offset = left;
      const int slot = panel_slots_ + static_cast<int>(strips++ % strip_slots);
      const Tile turned = {output, strip.col, row, strip.cols, strip.rows, slot, Use::write};
      sink.compute({{strip, turned}}, 0);
      sink.download(turned, 0);
    }
  }
}

}  // namespace tilewright
