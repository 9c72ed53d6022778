// The variants that move 16 bytes at a time, through swizzled_tile.cuh.
#include <algorithm>
#include <bit>

#include "kernels/transpose/variants.hpp"

namespace tilewright {
namespace {

constexpr Index vector_bytes = 16;

Index threads_for(Index rows, Index cols, int bytes) {
  const Index per_vector = vector_bytes / bytes;
  return rows * cols / per_vector / std::max<Index>(per_vector, 4);
}

/// The swizzle needs eight vectors each way, and a pass of the threads must cover whole rows.
bool tile_fits(Index rows, Index cols, Index order, int bytes) {
  const Index threads = threads_for(rows, cols, bytes);
  return std::ranges::all_of(std::array{rows, cols},
                             [&](Index side) {
                               return std::has_single_bit(static_cast<std::size_t>(side)) &&
                                      side * bytes >= 8 * vector_bytes;
                             }) &&
         threads >= warp_size && order <= 4;
}

bool vector_tile_fits(const Config& config, int bytes) {
  return tile_fits(config["tile_rows"], config["tile_cols"], config["order"], bytes);
}

Geometry vector_tile_geometry(const Config& config, Index blocks, int bytes) {
  return {blocks, threads_for(config["tile_rows"], config["tile_cols"], bytes),
          static_cast<std::size_t>(config["tile_rows"] * config["tile_cols"] * bytes)};
}

/// Shorter tile rows waste DRAM pages, and longer ones lower occupancy.
bool is_efficient_side(Index side, int bytes) {
  const Index least = bytes == 1 ? 128 : 256;
  return side * bytes == least || side * bytes == 2 * least;
}

bool is_whole_vectors(const TransposeParams& params, int bytes) {
  return rows_aligned(params.in, bytes) && rows_aligned(params.out, bytes) &&
         params.out.rows * bytes % vector_bytes == 0 && params.out.cols * bytes % vector_bytes == 0;
}

}  // namespace

Variant wide_variant() {
  const std::vector<Value> sides = {16, 32, 64, 128, 256};
  return {.name = "wide",
          .summary = "moves 16 bytes at a time, through a swizzled tile. For aligned rows",
          .file = "kernels/transpose/wide.cuh",
          .parameters = {{"tile_rows", sides}, {"tile_cols", sides}, {"order", {2, 3, 1, 4}}},
          .constraint = vector_tile_fits,
          .applies = is_whole_vectors,
          .tries_side = is_efficient_side,
          .kernel = "transpose_wide",
          .geometry = [](const Config& config, const TransposeParams& params, int bytes) {
            return vector_tile_geometry(
                config, tile_count(params.in, config["tile_rows"], config["tile_cols"]), bytes);
          }};
}

Variant realigned_variant() {
  const std::vector<Value> sides = {256, 128, 64, 32};  // The overlap costs a large tile less.
  return {.name = "realigned",
          .summary = "shifts 16-byte accesses into step with rows that start anywhere",
          .file = "kernels/transpose/realigned.cuh",
          .parameters = {{"tile_rows", sides},
                         {"tile_cols", sides},
                         {"order", {2, 3}},
                         {"align", {32, 16}}},
          .constraint =
              [](const Config& config, int bytes) {
                // A row's vectors are shifted along the lanes of one warp.
                return vector_tile_fits(config, bytes) &&
                       config["tile_cols"] * bytes <= warp_size * vector_bytes &&
                       (config["align"] == 16 || config["align"] == 32);
              },
          .applies = [](const TransposeParams&, int bytes) { return bytes < vector_bytes; },
          .tries_side = is_efficient_side,
          .yields_to = "wide",
          .kernel = "transpose_realigned",
          .geometry =
              [](const Config& config, const TransposeParams& params, int bytes) {
                const Index halo = config["align"] / bytes;
                const Index down = divide_up(params.in.rows + halo - 1, config["tile_rows"] - halo);
                const Index across =
                    divide_up(params.in.cols, config["tile_cols"] - vector_bytes / bytes);
                return vector_tile_geometry(config, elements(params.in) == 0 ? 0 : down * across,
                                            bytes);
              }};
}

Variant mirror_variant() {
  return {.name = "mirror",
          .summary = "swaps mirror tiles 16 bytes at a time. For aligned rows",
          .file = "kernels/transpose/mirror.cuh",
          .parameters = {{"tile", {64, 128, 32, 256, 16}}, {"order", {1, 4}}},
          .constraint =
              [](const Config& config, int bytes) {
                // A thread holds a square of both tiles: 128 registers with 1-byte elements.
                const Index side = config["tile"];
                return tile_fits(side, side, config["order"], bytes) &&
                       threads_for(side, side, bytes) <= 256 * Index{bytes};
              },
          .applies =
              [](const TransposeParams& params, int bytes) {
                return params.out.rows == params.out.cols && is_whole_vectors(params, bytes);
              },
          .tries_side = [](Index side,
                           int bytes) { return side * bytes >= 128 && side * bytes <= 512; },
          .kernel = "transpose_mirror",
          .geometry =
              [](const Config& config, const TransposeParams& params, int bytes) {
                const Index side = config["tile"];
                const Index n = divide_up(params.out.rows, side);
                return Geometry{(n + 1) / 2 * (n + 1), threads_for(side, side, bytes),
                                static_cast<std::size_t>(2 * side * side * bytes)};
              }};
}

}  // namespace tilewright
