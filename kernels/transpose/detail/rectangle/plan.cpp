#include "kernels/transpose/detail/rectangle/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

/// A slab and the tail must fit in scratch together. Slabs may shrink to half their size to avoid a
/// tail, but a tail is accepted to keep the pieces whole vectors.
Index choose_slab_rows(Index length, Index parts, Index per_vector) {
  const Index room = length / parts;
  Index chosen = 1;
  for (Index slabs = parts; slabs <= 2 * parts; ++slabs) {
    Index rows = length / slabs;
    if (rows >= 4 * per_vector) rows -= rows % per_vector;
    if (rows < 2) break;
    if (length % rows == 0) return rows;
    if (chosen == 1 && rows + length % rows <= room) chosen = rows;
  }
  return chosen;
}

}  // namespace

void require_sides_in_place(Index rows, Index cols) {
  if (rows == cols || std::min(rows, cols) <= RectanglePlan::longest_short_side) return;
  throw InputError(
      fmt::format("in place, {}x{} must be square or have a side of at most {}: use transpose",
                  rows, cols, RectanglePlan::longest_short_side));
}

RectanglePlan::RectanglePlan(Index rows, Index cols, int element_bytes, Index parts)
    : length_(std::max(rows, cols)),
      slab_rows_(choose_slab_rows(length_, parts, 16 / element_bytes)),
      scratch_rows_(slab_rows_ + length_ % slab_rows_),
      pieces_{.slabs = static_cast<unsigned>(length_ / slab_rows_),
              .fields = static_cast<unsigned>(std::min(rows, cols)),
              .rotation = slab_rows_ > 1 ? 1U : 0U,
              .backwards = cols > rows} {
  // A single row or column is its own transpose, and a small matrix has no row to spare.
  if (pieces_.fields <= 1 || length_ < parts) scratch_rows_ = 0;
  if (scratch_rows_ > 0) pieces_.saved = pieces_.fields;
}

std::vector<SlabStep> RectanglePlan::steps() const {
  std::vector<SlabStep> steps;
  if (pieces_.fields <= 1) return steps;
  if (slab_rows_ > 1) transpose_slabs(steps);
  steps.push_back({SlabStep::permute,
                   {false, 0, pieces_.count(), slab_rows_},
                   {true, 0, pieces_.saved, slab_rows_}});
  if (length_ % slab_rows_ != 0) insert_tail(steps);
  if (!pieces_.backwards) return steps;

  std::ranges::reverse(steps);
  for (SlabStep& step : steps) {
    if (step.kind != SlabStep::permute) std::swap(step.from, step.to);
  }
  return steps;
}

void RectanglePlan::transpose_slabs(std::vector<SlabStep>& steps) const {
  const Index fields = pieces_.fields;
  const Index size = slab_rows_ * fields;
  const Region scratch = {true, 0, fields, slab_rows_};
  Region vacant = scratch;
  for (Index slab = 0; slab < pieces_.slabs; ++slab) {
    steps.push_back({SlabStep::transpose, {false, slab * size, slab_rows_, fields}, vacant});
    vacant = {false, slab * size, fields, slab_rows_};
  }
  steps.push_back({SlabStep::copy, scratch, vacant});
}

// A row's old and new places overlap, so it moves through scratch. The last row moves first.
void RectanglePlan::insert_tail(std::vector<SlabStep>& steps) const {
  const Index fields = pieces_.fields;
  const Index body = pieces_.slabs * slab_rows_;
  const Index tail = length_ - body;
  const Index room = slab_rows_ * fields;
  const Region transposed_tail = {true, room, fields, tail};
  steps.push_back({SlabStep::transpose, {false, body * fields, tail, fields}, transposed_tail});

  const Index most_rows = std::max<Index>(1, room / body);
  for (Index bottom = fields; bottom > 1; bottom -= most_rows) {
    const Index top = std::max<Index>(1, bottom - most_rows);
    for (Index right = body; right > 0; right -= room) {
      const Index left = std::max<Index>(0, right - room);
      const Region passing = {true, 0, bottom - top, right - left};
      steps.push_back(
          {SlabStep::copy, {false, top * body + left, passing.rows, passing.cols, body}, passing});
      steps.push_back({SlabStep::copy,
                       passing,
                       {false, top * length_ + left, passing.rows, passing.cols, length_}});
    }
  }
  steps.push_back({SlabStep::copy, transposed_tail, {false, body, fields, tail, length_}});
}

}  // namespace tilewright
