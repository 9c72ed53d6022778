#include "kernels/gemm/detail/split_k.hpp"

#include <algorithm>

#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

constexpr Index depth_unit = 64;  // A multiple of every kernel's stage depth.
constexpr Index least_depth = 128;
constexpr Index most_blocks = 640;  // A few for each multiprocessor of the largest GPU.
constexpr Index reduce_threads = 256;

Index stride_of_sums(const GemmParams& params) { return round_up(params.c.cols, 4); }

Index bytes_of_sums(const GemmParams& params, int element_bytes) {
  return params.c.rows * stride_of_sums(params) * accumulator_bytes(element_bytes);
}

Index bytes_per_slice(const Tiling& tiling, const GemmParams& params, int element_bytes) {
  return tiling.pieces_per_sum * bytes_of_sums(params, element_bytes);
}

Index max_slices(const Tiling& tiling, const GemmParams& params) {
  const Index tiles = std::max<Index>(1, tile_count(params.c, tiling.rows, tiling.cols));
  return std::min(most_blocks / tiles,
                  params.a.cols / std::max(least_depth, tiling.reduction_cost / 2));
}

Variant reduction_step() {
  return {.name = "split_k_reduce",
          .summary = {},
          .file = "kernels/gemm/detail/split_k_reduce.cuh",
          .parameters = {},
          .kernel = "gemm_split_k_reduce",
          .geometry = [](const Config&, const GemmParams& params, int bytes) {
            return Geometry{divide_up(bytes_of_sums(params, bytes), 16 * reduce_threads),
                            reduce_threads};
          }};
}

}  // namespace

std::size_t split_k_scratch_bytes(const Tiling& tiling, const GemmParams& params,
                                  int element_bytes) {
  const Index slices = max_slices(tiling, params);
  return slices < 2 ? 0 : slices * bytes_per_slice(tiling, params, element_bytes);
}

Index split_k_depth(const Tiling& tiling, const GemmParams& params, int element_bytes,
                    int processors) {
  const Index k = params.a.cols;
  const Index tiles = tile_count(params.c, tiling.rows, tiling.cols);
  if (tiles == 0) return 0;
  const Index at_once = processors * tiling.resident_blocks;
  const Index most = std::min(max_slices(tiling, params),
                              params.scratch.cols / bytes_per_slice(tiling, params, element_bytes));

  // Times are in values of k. The second launch adds about half of `reduction_cost`.
  Index best_depth = 0;
  Index least_time = divide_up(tiles, at_once) * k;
  for (Index slices = 2; slices <= most; ++slices) {
    const Index depth = round_up(divide_up(k, slices), depth_unit);
    const Index blocks = tiles * divide_up(k, depth);
    const Index time = divide_up(blocks, at_once) * depth +
                       tiling.reduction_cost * (2 * blocks + at_once) / (2 * at_once);
    if (time >= least_time) continue;
    least_time = time;
    best_depth = depth;
  }
  return best_depth;
}

Index slice_count(const GemmParams& params) {
  return params.slice_depth == 0 ? 1 : divide_up(params.a.cols, params.slice_depth);
}

Index work_tile_count(const GemmParams& params, Index tile_rows, Index tile_cols) {
  return tile_count(params.c, tile_rows, tile_cols) * slice_count(params);
}

Launch with_split_k(const Assembly& assembly, const Tiling& tiling, Launch multiply) {
  return [multiply = std::move(multiply), reduce = assembly.load(reduction_step(), {}), tiling,
          bytes = element_bytes(assembly.dtype),
          processors = assembly.device.processors](const GemmParams& params, Stream& stream) {
    const Index depth = split_k_depth(tiling, params, bytes, processors);
    if (depth == 0) return multiply(params, stream);

    const Index pieces = divide_up(params.a.cols, depth) * tiling.pieces_per_sum;
    const Matrix sums = {params.scratch.data, pieces * params.c.rows, params.c.cols,
                         stride_of_sums(params)};
    multiply(GemmParams{.a = params.a,
                        .b = params.b,
                        .c = params.c,
                        .sums = sums,
                        .writes_sums = true,
                        .slice_depth = depth},
             stream);
    GemmParams reduction = params;
    reduction.a = sums;
    reduce(reduction, stream);
  };
}

std::vector<std::string> split_k_files() {
  return {reduction_step().file, "kernels/gemm/detail/split_k.cpp"};
}

}  // namespace tilewright
