#include "runtime/core/tensor.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>
#include <utility>

namespace tilewright {

Index Tensor::elements() const {
  return std::accumulate(shape.begin(), shape.begin() + rank, Index{1}, std::multiplies());
}

Index Tensor::origin() const {
  Index before = 0;
  for (int i = 0; i < rank; ++i) before -= std::min<Index>(0, (shape[i] - 1) * strides[i]);
  return before;
}

Index Tensor::span() const {
  if (elements() == 0) return 0;
  Index reach = 1;
  for (int i = 0; i < rank; ++i) reach += (shape[i] - 1) * std::abs(strides[i]);
  return reach;
}

std::array<int, most_tensor_axes> Tensor::memory_order() const {
  std::array<int, most_tensor_axes> axes{};
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](int axis) {
    const bool moves = axis < rank && shape[axis] > 1 && strides[axis] != 0;
    return std::pair(moves ? std::abs(strides[axis]) : std::numeric_limits<Index>::max(), axis);
  });
  return axes;
}

Tensor Tensor::packed() const {
  Tensor dense = {rank, shape};
  Index size = 1;
  for (const int axis : memory_order()) {
    if (axis >= rank || strides[axis] == 0) continue;
    dense.strides[axis] = strides[axis] < 0 ? -size : size;
    size *= shape[axis];
  }
  return dense;
}

}  // namespace tilewright
