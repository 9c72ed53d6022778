// The host side of the sliced-K variants.
#include "kernels/gemm/variants.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <limits>

#include "device/gpu_kernel.hpp"
#include "kernels/gemm/detail/costs.hpp"
#include "kernels/gemm/detail/sliced/layout.cuh"
#include "kernels/gemm/detail/split_k.hpp"

namespace tilewright {
namespace {

constexpr Index most_blocks = 640;  // A few for each multiprocessor of the largest GPU.
constexpr Index reduce_threads = 256;

SlicedLayout layout_of(const Config& config, int bytes) {
  return sliced_layout(static_cast<int>(config["tile_m"]), static_cast<int>(config["tile_n"]),
                       bytes, config.variant == "sliced-mma");
}

Index partial_bytes(const SlicedLayout& layout, const GemmParams& params) {
  return elements(params.c) * layout.sum_bytes();
}

/// The most blocks that split-K may give one tile. Each gets at least one stage of k.
Index max_split_k(const SlicedLayout& layout, const GemmParams& params) {
  const Index tiles = std::max<Index>(1, tile_count(params.c, layout.tile_m, layout.tile_n));
  return std::min(most_blocks / tiles, params.a.cols / layout.depth);
}

/// A short k leaves stages unused, and more blocks then fit an SM.
std::size_t shared_bytes(const SlicedLayout& layout, const GemmParams& params, Index block_depth) {
  const Index depth = block_depth > 0 ? block_depth : params.a.cols;
  const Index stages = std::min<Index>(layout.stages, divide_up(depth, layout.depth));
  const Index stage_bytes = layout.tile_bytes(layout.tile_m, !params.a.column_major) +
                            layout.tile_bytes(layout.tile_n, params.b.column_major);
  const Index sums_bytes =
      Index{layout.slices()} * layout.tile_m * layout.sums_row_length() * layout.sum_bytes();
  return std::max(stages * stage_bytes, sums_bytes);
}

Geometry geometry(const Config& config, const GemmParams& params, int bytes) {
  const SlicedLayout layout = layout_of(config, bytes);
  return {work_tile_count(params, layout.tile_m, layout.tile_n), layout.threads,
          shared_bytes(layout, params, params.slice_depth)};
}

double seconds_of(const SlicedLayout& layout, const GemmParams& params, Index block_depth,
                  const DeviceInfo& device) {
  const int bytes = layout.element_bytes;
  const CycleCosts& fma_costs = bytes == 4 ? sliced_f32_costs : sliced_f64_costs;
  const CycleCosts& wide_costs = bytes == 4 ? sliced_mma_f32_costs : sliced_mma_f64_costs;
  const CycleCosts& tensor_costs = bytes == 2 ? sliced_mma_half_costs : wide_costs;
  const Units tensor_units = bytes == 2 ? Units::half_tensor_cores : Units::double_tensor_cores;
  return tiled_seconds({.costs = layout.tensor_cores ? tensor_costs : fma_costs,
                        .units = layout.tensor_cores ? tensor_units : Units::fma,
                        .element_bytes = bytes,
                        .tile_m = layout.tile_m,
                        .tile_n = layout.tile_n,
                        .depth = layout.depth,
                        .step = layout.step(),
                        .threads = layout.threads,
                        .most_resident = layout.least_resident(),
                        .shared_bytes = shared_bytes(layout, params, block_depth),
                        .slices = layout.slices()},
                       params, block_depth, device);
}

/// The values of k for each block, or 0 if k cannot be cut. The model chooses how many blocks each
/// SM gets.
Index block_depth(const SlicedLayout& layout, const GemmParams& params, const DeviceInfo& device) {
  if (elements(params.c) == 0) return 0;
  const Index tiles = tile_count(params.c, layout.tile_m, layout.tile_n);
  const Index most =
      std::min(max_split_k(layout, params), params.scratch.cols / partial_bytes(layout, params));
  Index best_depth = 0;
  double least_seconds = std::numeric_limits<double>::infinity();
  for (Index blocks_each = 1; blocks_each <= 4; ++blocks_each) {
    const Index split_k = std::min(most, blocks_each * device.processors / tiles);
    if (split_k < 2) continue;
    const Index depth = round_up(divide_up(params.a.cols, split_k), std::min(layout.depth, 64));
    const double seconds = seconds_of(layout, params, depth, device);
    if (seconds >= least_seconds) continue;
    least_seconds = seconds;
    best_depth = depth;
  }
  return best_depth;
}

double estimate(const Config& config, const GemmParams& params, std::string_view dtype,
                const DeviceInfo& device) {
  const SlicedLayout layout = layout_of(config, element_bytes(dtype));
  return seconds_of(layout, params,
                    config["launches"] == 1 ? 0 : block_depth(layout, params, device), device);
}

Variant reduction_step() {
  return {.name = "sliced_reduce",
          .summary = {},
          .file = "kernels/gemm/detail/sliced/reduce.cuh",
          .parameters = {},
          .kernel = "gemm_sliced_reduce",
          .geometry =
              [](const Config&, const GemmParams& x, int) {
                const int lanes = lanes_for_each_sum(static_cast<int>(x.a.rows / x.c.rows));
                return Geometry{divide_up(elements(x.c) * lanes, reduce_threads), reduce_threads};
              },
          .launch = launch_early};
}

template <Variant (*Self)()>
Launch assemble(const Assembly& assembly) {
  Launch multiply = assembly.load(Self(), assembly.config);
  if (assembly.config["launches"] == 1) return multiply;
  return [multiply = std::move(multiply), reduce = assembly.load(reduction_step(), {}),
          layout = layout_of(assembly.config, element_bytes(assembly.dtype)),
          device = assembly.device](const GemmParams& params, Stream& stream) {
    const Index depth = block_depth(layout, params, device);
    if (depth == 0) return multiply(params, stream);
    GemmParams partial = params;
    partial.sums = dense(divide_up(params.a.cols, depth) * layout.pieces_per_sum() * params.c.rows,
                         params.c.cols);
    partial.sums.data = params.scratch.data;
    partial.writes_sums = true;
    partial.slice_depth = depth;
    multiply(partial, stream);
    GemmParams reduction = params;
    reduction.a = partial.sums;
    reduce(reduction, stream);
  };
}

bool is_a_tile(const Config& config, int bytes) {
  const Index least = config.variant == "sliced-mma" ? 16 : 1;
  const auto is_a_side = [&](const char* name) {
    return config[name] >= least && config[name] <= 128 &&
           std::has_single_bit(static_cast<std::size_t>(config[name]));
  };
  const auto [narrow, wide] = std::minmax({config["tile_m"], config["tile_n"]});
  // The accumulators must fit the registers, and a thin tile's deep stages the shared memory.
  const Index most_area = bytes == 8 && least == 1 ? 1024 : 8192;
  return is_a_side("tile_m") && is_a_side("tile_n") && narrow * wide >= 16 &&
         narrow * wide <= most_area && (narrow >= 16 || wide <= 64) && config["launches"] <= 2;
}

Variant declare(Variant variant) {
  variant.parameters.push_back({"launches", {1, 2}});
  variant.least_capability = 80;
  variant.constraint = is_a_tile;
  variant.applies = [](const GemmParams& x, int) {
    // The kernels count k in an int. Where all sides are long, larger tiles always win.
    return x.a.cols < INT_MAX / 2 &&
           (elements(x.c) < Index{2048} * 2048 || std::min({x.c.rows, x.c.cols, x.a.cols}) <= 256);
  };
  variant.estimate = estimate;
  variant.geometry = geometry;
  variant.scratch = [](const Config& config, const GemmParams& params, int bytes) {
    const SlicedLayout layout = layout_of(config, bytes);
    const Index split_k = config["launches"] == 1 ? 0 : max_split_k(layout, params);
    return ScratchNeed{
        0, static_cast<std::size_t>(split_k < 2 ? 0 : split_k * partial_bytes(layout, params))};
  };
  variant.other_files = {reduction_step().file};
  return variant;
}

}  // namespace

void keep_promising_tiles(Space& space, const GemmParams& params) {
  const auto keep = [&](std::string_view name, Index least, Index most) {
    std::erase_if(std::ranges::find(space.parameters, name, &Parameter::name)->values,
                  [&](const Value& value) {
                    return std::get<std::int64_t>(value) < least ||
                           std::get<std::int64_t>(value) > most;
                  });
  };
  // A tile that is far larger than C multiplies padding, and a tiny one reads a large C's operands
  // too often. A side of 16 always stays.
  const auto keep_side = [&](std::string_view name, Index side) {
    keep(name, std::min<Index>(16, side / 4), std::max<Index>(16, 4 * side - 1));
  };
  keep_side("tile_m", params.c.rows);
  keep_side("tile_n", params.c.cols);
  if (params.a.cols < 256) keep("launches", 1, 1);
}

Variant sliced_variant() {
  return declare(
      {.name = "sliced",
       .summary = "slices k among the threads of a block, for a small or thin C",
       .file = "kernels/gemm/sliced.cuh",
       .parameters = {{"tile_m", {32, 64, 16, 128, 4, 1}}, {"tile_n", {32, 64, 16, 128, 4, 1}}},
       .dtypes = {"f32", "f32split", "f64"},
       .kernel = "gemm_sliced",
       .assemble = assemble<sliced_variant>});
}

Variant sliced_mma_variant() {
  return declare({.name = "sliced-mma",
                  .summary = "slices k among the warps of a block, which multiply on tensor cores",
                  .file = "kernels/gemm/sliced_mma.cuh",
                  .parameters = {{"tile_m", {32, 64, 16, 128}}, {"tile_n", {32, 64, 16, 128}}},
                  .dtypes = {"bf16", "f16", "f64", "f32split"},
                  .kernel = "gemm_sliced_mma",
                  .assemble = assemble<sliced_mma_variant>});
}

}  // namespace tilewright
