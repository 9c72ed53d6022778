#include "kernels/gemm/detail/split_tail.hpp"

#include <algorithm>

#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

constexpr Index most_tail_blocks = 400;  // Three waves of the largest GPU.

/// The part of the GEMM that gives `count` rows of C from `first` on, or that many columns.
GemmParams part_of(GemmParams params, bool of_rows, Index first, Index count, int bytes) {
  for (Matrix* matrix : {&params.c, of_rows ? &params.a : &params.b}) {
    const Index offset = of_rows ? offset_of(*matrix, first, 0) : offset_of(*matrix, 0, first);
    // A model's matrices have no data.
    if (matrix->data != nullptr)
      matrix->data = static_cast<std::byte*>(matrix->data) + offset * bytes;
    (of_rows ? matrix->rows : matrix->cols) = count;
  }
  return params;
}

/// The work of the busiest SM, in values of k, and the cost of a launch and of any reduction.
Index time_of(const Tiling& tiling, const GemmParams& params, int bytes, int processors) {
  const Index k = params.a.cols;
  const Index tiles = tile_count(params.c, tiling.rows, tiling.cols);
  const Index depth = split_k_depth(tiling, params, bytes, processors);
  if (depth == 0) return divide_up(tiles, processors) * k + tiling.reduction_cost;
  return divide_up(tiles * divide_up(k, depth), processors) * (depth + tiling.reduction_cost) +
         tiling.reduction_cost;
}

}  // namespace

bool may_have_tail(const GemmParams& params) {
  return elements(params.c) >= Index{1024} * 1024 && params.a.cols >= 512;
}

std::size_t split_tail_scratch_bytes(const Tiling& tiling, const GemmParams& params,
                                     int element_bytes) {
  const Index tail_bytes = most_tail_blocks * tiling.resident_blocks * tiling.rows * tiling.cols *
                           accumulator_bytes(element_bytes);
  return std::max<std::size_t>(tail_bytes, split_k_scratch_bytes(tiling, params, element_bytes));
}

HeadAndTail cut_tail(const Tiling& tiling, const GemmParams& params, int element_bytes,
                     int processors) {
  const auto time = [&](const GemmParams& part) {
    return time_of(tiling, part, element_bytes, processors);
  };
  const Index down = divide_up(params.c.rows, tiling.rows);
  const Index across = divide_up(params.c.cols, tiling.cols);
  const Index whole_waves = down * across / processors;

  HeadAndTail best = {{}, params};
  Index least_time = time(params);
  // The head is whole rows or columns of tiles, which may fit better into one wave fewer.
  for (Index waves = whole_waves; waves >= std::max<Index>(1, whole_waves - 1); --waves) {
    for (const bool of_rows : {true, false}) {
      const Index side = of_rows ? params.c.rows : params.c.cols;
      const Index cut = of_rows ? waves * processors / across * tiling.rows
                                : waves * processors / down * tiling.cols;
      if (cut == 0 || cut >= side) continue;
      HeadAndTail parts = {part_of(params, of_rows, 0, cut, element_bytes),
                           part_of(params, of_rows, cut, side - cut, element_bytes)};
      parts.head.scratch = {};
      const Index both = time(parts.head) + time(parts.tail);
      if (both >= least_time) continue;
      least_time = both;
      best = parts;
    }
  }
  return best;
}

Launch with_split_tail(const Assembly& assembly, const Tiling& tiling, const Launch& multiply) {
  return [multiply, with_split = with_split_k(assembly, tiling, multiply), tiling,
          bytes = element_bytes(assembly.dtype),
          processors = assembly.device.processors](const GemmParams& params, Stream& stream) {
    const auto [head, tail] = cut_tail(tiling, params, bytes, processors);
    if (elements(head.c) > 0) multiply(head, stream);
    with_split(tail, stream);
  };
}

}  // namespace tilewright
