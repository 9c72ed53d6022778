#include "runtime/streaming/rectangles.hpp"

#include <algorithm>
#include <cstdlib>
#include <vector>

namespace tilewright {
namespace {

struct Loop {
  Index count;
  Index array_stride;
  Index slot_stride;
};

/// The first rectangle, and the loops that repeat it, from the innermost out.
struct Cover {
  Rectangle first;
  std::vector<Loop> loops;
};

// A slot's axes run in the directions of the array's, so both can be walked upwards in memory.
Cover cover(const Tensor& box, RowAxis row_axis) {
  std::vector<Loop> loops = {{1, 1, 1}};
  for (const int axis : box.memory_order()) {
    if (axis >= box.rank || box.shape[axis] == 1 || box.strides[axis] == 0) break;
    Loop& inner = loops.back();
    const Index stride = std::abs(box.strides[axis]);
    if (stride == inner.count * inner.array_stride) {
      inner.count *= box.shape[axis];
    } else {
      loops.push_back({box.shape[axis], stride, inner.count * inner.slot_stride});
    }
  }
  const Index cols = loops.front().count;
  loops.erase(loops.begin());

  const auto rows =
      row_axis == RowAxis::next ? loops.begin() : std::ranges::max_element(loops, {}, &Loop::count);
  // The rows of a sliding window overlap, and a 2D copy does not take those.
  if (rows == loops.end() || rows->array_stride < cols) return {{0, 0, 1, cols, cols, cols}, loops};
  const Rectangle first = {0, 0, rows->count, cols, rows->array_stride, rows->slot_stride};
  loops.erase(rows);
  return {first, loops};
}

}  // namespace

void for_each_rectangle(const Tensor& box, RowAxis row_axis,
                        const std::function<void(const Rectangle&)>& visit) {
  const auto [first, loops] = cover(box, row_axis);
  Index count = 1;
  for (const Loop& loop : loops) count *= loop.count;
  for (Index index = 0; index < count; ++index) {
    Rectangle rectangle = first;
    Index rest = index;
    for (const Loop& loop : loops) {
      rectangle.array_offset += rest % loop.count * loop.array_stride;
      rectangle.slot_offset += rest % loop.count * loop.slot_stride;
      rest /= loop.count;
    }
    visit(rectangle);
  }
}

Rectangle first_rectangle(const Tensor& box, RowAxis row_axis) {
  return cover(box, row_axis).first;
}

}  // namespace tilewright
