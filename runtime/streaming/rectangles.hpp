// PCIe and files move pitched 2D rectangles, so a box of a tensor moves as several of them.
#pragma once

#include <functional>

#include "runtime/core/tensor.hpp"

namespace tilewright {

/// Offsets are in elements, from the lowest address of the box and of its slot.
struct Rectangle {
  Index array_offset = 0;
  Index slot_offset = 0;
  Index rows = 1;
  Index cols = 1;
  Index array_stride = 0;
  Index slot_stride = 0;
};

/// Which axis a rectangle's rows follow.
enum class RowAxis {
  next,     ///< The next in memory. The rectangles then fill the slot from one end to the other.
  longest,  ///< The one that gives the fewest rectangles.
};

/// Covers the copy between a box and a slot that holds `box.packed()`.
void for_each_rectangle(const Tensor& box, RowAxis row_axis,
                        const std::function<void(const Rectangle&)>& visit);

/// The size that all those rectangles have.
Rectangle first_rectangle(const Tensor& box, RowAxis row_axis);

}  // namespace tilewright
