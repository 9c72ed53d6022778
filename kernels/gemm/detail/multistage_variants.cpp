// The host side of the variants built on multistage_pipeline.cuh.
#include <algorithm>
#include <bit>
#include <climits>
#include <limits>

#include "kernels/gemm/detail/costs.hpp"
#include "kernels/gemm/detail/split_k.hpp"
#include "kernels/gemm/detail/split_tail.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

/// The constants that a kernel's source fixes, as opposed to its tuning parameters.
struct Shapes {
  const CycleCosts& costs;
  Units units;
  Index warp_rows;
  Index warp_cols;
  Index padding;  ///< Spare elements in each row of a shared tile.
  Index reduction_cost;
  Index resident_threads = 256;  ///< As many as a multiprocessor has the registers for.
  bool transposes = false;       ///< Its shared tiles always have a row for each k.
  Index pieces_per_sum = 1;
};

Shapes pipelined_shapes(const Config& config) {
  const Index lanes_down = config["thread_m"] < config["thread_n"] ? 8 : 4;
  return {config["thread_m"] * config["thread_n"] > 64 ? pipelined_8x16_costs : pipelined_8x8_costs,
          Units::fma,
          lanes_down * config["thread_m"],
          warp_size / lanes_down * config["thread_n"],
          4,
          96,
          65536 / (2 * config["thread_m"] * config["thread_n"]),
          true};
}
Shapes dmma_shapes(const Config& /*config*/) {
  return {dmma_costs, Units::double_tensor_cores, 64, 32, 4, 160};
}
Shapes widened_shapes(const Config& /*config*/) {
  Shapes shapes = {widened_costs, Units::double_tensor_cores, 64, 32, 4, 160};
  shapes.pieces_per_sum = 2;
  return shapes;
}
Shapes mma_shapes(const Config& /*config*/) {
  return {mma_costs, Units::half_tensor_cores, 64, 64, 8, 640};
}

/// The pipeline counts k in an int.
bool k_fits(const GemmParams& params) { return params.a.cols < INT_MAX / 2; }

template <Shapes (*ShapesOf)(const Config&), Variant (*Self)()>
struct MultistageVariant {
  static Index threads(const Config& config) {
    const Shapes shapes = ShapesOf(config);
    return config["tile_m"] / shapes.warp_rows * (config["tile_n"] / shapes.warp_cols) * warp_size;
  }

  static Tiling tiling(const Config& config) {
    const Shapes shapes = ShapesOf(config);
    return {config["tile_m"], config["tile_n"], shapes.resident_threads / threads(config),
            shapes.reduction_cost, shapes.pieces_per_sum};
  }

  static bool divides(const Config& config, int bytes) {
    const Shapes shapes = ShapesOf(config);
    const auto is_power = [&](const char* name) {
      return std::has_single_bit(static_cast<std::size_t>(config[name]));
    };
    const Index narrowest = std::min(config["tile_m"], config["tile_n"]);
    return is_power("tile_m") && is_power("tile_n") && is_power("depth") && narrowest >= 64 &&
           config["tile_m"] % shapes.warp_rows == 0 && config["tile_n"] % shapes.warp_cols == 0 &&
           threads(config) <= 256 && config["depth"] >= (bytes == 2 ? 32 : 8) &&
           config["depth"] <= 64 && config["stages"] >= 2 &&
           narrowest * config["depth"] * bytes >= 16 * threads(config);
  }

  static Geometry geometry(const Config& config, const GemmParams& params, int bytes) {
    const Shapes shapes = ShapesOf(config);
    const Index depth = config["depth"];
    // Room for either order of an operand.
    const auto tile_elements = [&](Index width) {
      return shapes.transposes ? depth * (width + shapes.padding)
                               : width * (depth + shapes.padding);
    };
    return {work_tile_count(params, config["tile_m"], config["tile_n"]), threads(config),
            static_cast<std::size_t>(
                config["stages"] * bytes *
                (tile_elements(config["tile_m"]) + tile_elements(config["tile_n"])))};
  }

  static double estimate(const Config& config, const GemmParams& params, std::string_view dtype,
                         const DeviceInfo& device) {
    const int bytes = element_bytes(dtype);
    const Shapes shapes = ShapesOf(config);
    const Tiling tiles = tiling(config);
    return tiled_seconds({.costs = shapes.costs,
                          .units = shapes.units,
                          .element_bytes = bytes,
                          .tile_m = tiles.rows,
                          .tile_n = tiles.cols,
                          .depth = config["depth"],
                          .step = config["depth"],
                          .threads = threads(config),
                          .most_resident = tiles.resident_blocks,
                          .shared_bytes = geometry(config, params, bytes).shared_bytes,
                          .moves_tiles_inside = bytes > 2},
                         params, split_k_depth(tiles, params, bytes, device.processors), device);
  }

  static Variant declare(Variant variant) {
    variant.least_capability = 80;
    if (variant.constraint == nullptr) variant.constraint = divides;
    variant.applies = [](const GemmParams& params, int) { return k_fits(params); };
    variant.estimate = estimate;
    variant.geometry = geometry;
    variant.scratch = [](const Config& config, const GemmParams& params, int bytes) {
      return ScratchNeed{0, split_k_scratch_bytes(tiling(config), params, bytes)};
    };
    variant.assemble = [](const Assembly& assembly) {
      return with_split_k(assembly, tiling(assembly.config),
                          assembly.load(Self(), assembly.config));
    };
    variant.other_files = split_k_files();
    return variant;
  }

  /// The same kernel, with the tail of C split along k.
  static Variant with_tail() {
    Variant variant = Self();
    variant.name += "-tail";
    variant.summary = "cuts k for the tiles of the last wave, so that no SM idles in it";
    // The plain variant's search covers the rest, so only the tile varies here.
    for (Parameter& parameter : variant.parameters) {
      if (!parameter.name.starts_with("tile")) parameter.values.resize(1);
    }
    variant.applies = [](const GemmParams& x, int) { return k_fits(x) && may_have_tail(x); };
    variant.estimate = [](const Config& config, const GemmParams& params, std::string_view dtype,
                          const DeviceInfo& device) {
      const auto [head, tail] =
          cut_tail(tiling(config), params, element_bytes(dtype), device.processors);
      // With no cut it would only hold scratch that the plain variant does without.
      if (elements(head.c) == 0) return std::numeric_limits<double>::infinity();
      return estimate(config, head, dtype, device) + estimate(config, tail, dtype, device);
    };
    variant.scratch = [](const Config& config, const GemmParams& params, int bytes) {
      return ScratchNeed{0, split_tail_scratch_bytes(tiling(config), params, bytes)};
    };
    variant.assemble = [](const Assembly& assembly) {
      return with_split_tail(assembly, tiling(assembly.config),
                             assembly.load(Self(), assembly.config));
    };
    return variant;
  }
};

}  // namespace

Variant pipelined_variant() {
  using Multistage = MultistageVariant<pipelined_shapes, pipelined_variant>;
  return Multistage::declare(
      {.name = "pipelined",
       .summary = "loads several stages ahead, asynchronously, and cuts k for a small C",
       .file = "kernels/gemm/pipelined.cuh",
       .parameters = {{"tile_m", {128, 64}},
                      {"tile_n", {128, 256}},
                      {"depth", {16, 8}},
                      {"stages", {3}},
                      {"thread_m", {8}},
                      {"thread_n", {8, 16}}},
       .dtypes = {"f32", "f32split"},
       .constraint =
           [](const Config& config, int bytes) {
             const auto fair = [&](const char* name) {
               return config[name] == 8 || config[name] == 16;
             };
             return fair("thread_m") && fair("thread_n") &&
                    config["thread_m"] * config["thread_n"] <= 128 &&
                    Multistage::divides(config, bytes);
           },
       .kernel = "gemm_pipelined"});
}

Variant dmma_variant() {
  return MultistageVariant<dmma_shapes, dmma_variant>::declare(
      {.name = "dmma",
       .summary = "multiplies doubles on tensor cores",
       .file = "kernels/gemm/dmma.cuh",
       .parameters =
           {{"tile_m", {128, 64}}, {"tile_n", {128, 64}}, {"depth", {16}}, {"stages", {3, 2}}},
       .dtypes = {"f64"},
       .kernel = "gemm_dmma"});
}

Variant pipelined_tail_variant() {
  return MultistageVariant<pipelined_shapes, pipelined_variant>::with_tail();
}

Variant dmma_tail_variant() { return MultistageVariant<dmma_shapes, dmma_variant>::with_tail(); }

Variant widened_variant() {
  Variant variant = MultistageVariant<widened_shapes, widened_variant>::declare(
      {.name = "widened",
       .summary = "multiplies floats as doubles on tensor cores, which needs no copy of them",
       .file = "kernels/gemm/widened.cuh",
       .parameters = dmma_variant().parameters,
       .dtypes = {"f32split"},
       .kernel = "gemm_widened"});
  // Most other GPUs are slow on doubles.
  variant.least_capability = 90;
  variant.only_that_capability = true;
  return variant;
}

Variant mma_variant() {
  return MultistageVariant<mma_shapes, mma_variant>::declare(
      {.name = "mma",
       .summary = "multiplies on tensor cores, a warp at a time",
       .file = "kernels/gemm/mma.cuh",
       .parameters =
           {{"tile_m", {128}}, {"tile_n", {256, 128}}, {"depth", {32, 64}}, {"stages", {4, 3}}},
       .dtypes = {"bf16", "f16"},
       .kernel = "gemm_mma"});
}

}  // namespace tilewright
