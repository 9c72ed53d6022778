#include "kernels/transpose/variants.hpp"

#include <algorithm>

#include "kernels/permute/variants.hpp"

namespace tilewright {
namespace {

Geometry block_per_tile(const Config& config, const TransposeParams& params, int /*bytes*/) {
  return {tile_count(params.in, config["tile"], config["tile"]), config["threads"]};
}

/// tile.cuh needs whole rows in each pass, and a thread's elements must fit in its registers.
bool tile_divides(const Config& config, int bytes) {
  const Index tile = config["tile"];
  const Index threads = config["threads"];
  const Index registers = tile * tile / threads * divide_up(bytes, 4);
  return threads % warp_size == 0 && threads % tile == 0 && tile * tile % threads == 0 &&
         registers <= 64;
}

/// Padding prevents every conflict only where a row is as wide as a warp, or as all the banks.
bool wide_tile_divides(const Config& config, int bytes) {
  return tile_divides(config, bytes) &&
         (config["tile"] >= warp_size || config["tile"] * bytes >= 128);
}

std::size_t padded_tile_bytes(const Config& config, int bytes) {
  return config["tile"] * (config["tile"] * bytes + std::max(bytes, 4));
}

bool is_square(const TransposeParams& params, int /*bytes*/) {
  return params.out.rows == params.out.cols;
}

const std::vector<Parameter>& tile_parameters() {
  static const std::vector<Parameter> parameters = {{"tile", {64, 32, 128, 16}},
                                                    {"threads", {256, 512}}};
  return parameters;
}

Variant naive() {
  return {.name = "naive",
          .summary = "reads along rows and writes down columns",
          .file = "kernels/transpose/naive.cuh",
          .parameters = {{"tile", {32, 16, 64}}, {"threads", {256}}},
          .kernel = "transpose_naive",
          .geometry = block_per_tile};
}

Variant coalesced() {
  return {.name = "coalesced",
          .summary = "transposes 32x32 squares in registers, with shuffles",
          .file = "kernels/transpose/coalesced.cuh",
          .parameters = {{"tile", {64, 32, 128}}, {"threads", {128, 32}}},
          .constraint =
              [](const Config& config, int) {
                const Index squares_across = config["tile"] / warp_size;
                return config["tile"] % warp_size == 0 && config["threads"] % warp_size == 0 &&
                       config["threads"] / warp_size <= squares_across * squares_across;
              },
          .kernel = "transpose_coalesced",
          .geometry = block_per_tile};
}

Variant shared() {
  return {.name = "shared",
          .summary = "transposes a tile in shared memory",
          .file = "kernels/transpose/shared.cuh",
          .parameters = tile_parameters(),
          .constraint = wide_tile_divides,
          .kernel = "transpose_shared",
          .geometry = [](const Config& config, const TransposeParams& params, int bytes) {
            Geometry geometry = block_per_tile(config, params, bytes);
            geometry.shared_bytes = config["tile"] * config["tile"] * bytes;
            return geometry;
          }};
}

Variant padded() {
  return {.name = "padded",
          .summary = "pads the shared tile, so that its columns have no bank conflicts",
          .file = "kernels/transpose/padded.cuh",
          .parameters = tile_parameters(),
          .constraint = wide_tile_divides,
          .kernel = "transpose_padded",
          .geometry = [](const Config& config, const TransposeParams& params, int bytes) {
            Geometry geometry = block_per_tile(config, params, bytes);
            geometry.shared_bytes = padded_tile_bytes(config, bytes);
            return geometry;
          }};
}

/// Enough blocks to hide PCIe's latency: about one for each SM, and more if each loads little. A
/// warp's load is one request however small its elements are, so they count as at least 4 bytes.
Geometry blocks_to_fill_pcie(const Config& config, const TransposeParams& params, int bytes) {
  constexpr Index least_blocks = 128;
  constexpr Index bytes_in_flight = 2 << 20;
  const Index side = config["tile"];
  const Index block_bytes = std::clamp<Index>(params.in.rows, 1, side) *
                            std::clamp<Index>(params.in.cols, 1, side) * std::max(bytes, 4);
  const Index blocks = std::max(least_blocks, bytes_in_flight / block_bytes);
  return {std::min(blocks, tile_count(params.in, side, side)), config["threads"],
          padded_tile_bytes(config, bytes)};
}

Variant direct() {
  Variant variant = padded();
  variant.name = "direct";
  variant.summary = "reads and writes pinned host memory itself, with no device memory";
  variant.file = "kernels/transpose/direct.cuh";
  variant.parameters = {{"tile", {64, 32, 128}}, {"threads", {256}}};
  variant.kernel = "transpose_direct";
  variant.geometry = blocks_to_fill_pcie;
  variant.reach = Reach::everything;
  return variant;
}

Variant paced() {
  Variant variant = padded();
  variant.name = "paced";
  variant.summary = "writes uploaded tiles to pinned host memory itself, from a few blocks";
  variant.file = "kernels/transpose/paced.cuh";
  variant.parameters = {{"tile", {64, 32}}, {"threads", {256}}, {"blocks", {6, 12}}};
  variant.tries_side = [](Index side, int bytes) { return side == (bytes == 16 ? 32 : 64); };
  // On a skinny matrix, its few blocks would move too little, in very short rows.
  variant.applies = [](const TransposeParams& params, int /*bytes*/) {
    return std::min(params.out.rows, params.out.cols) >= 128;
  };
  variant.kernel = "transpose_paced";
  variant.geometry = [](const Config& config, const TransposeParams& /*params*/, int bytes) {
    return Geometry{config["blocks"], config["threads"], padded_tile_bytes(config, bytes)};
  };
  variant.reach = Reach::output;
  return variant;
}

Variant diagonal() {
  return {
      .name = "diagonal",
      .summary = "swaps mirror tiles across the diagonal",
      .file = "kernels/transpose/diagonal.cuh",
      .parameters = tile_parameters(),
      .constraint = tile_divides,
      .applies = is_square,
      .kernel = "transpose_diagonal",
      .geometry = [](const Config& config, const TransposeParams& params, int bytes) {
        const Index n = divide_up(params.out.rows, config["tile"]);
        return Geometry{n * (n + 1) / 2, config["threads"], 2 * padded_tile_bytes(config, bytes)};
      }};
}

Variant cpu_naive() {
  return {.name = "cpu-naive",
          .summary = "gives each thread a band of rows",
          .file = "kernels/transpose/cpu_naive.cpp",
          .parameters = {{"tile", {64, 16, 256}}},
          .run_on_host = transpose_cpu_naive};
}

Variant cpu_blocked() {
  return {.name = "cpu-blocked",
          .summary = "transposes a tile in a buffer that stays in the cache",
          .file = "kernels/transpose/cpu_blocked.cpp",
          .parameters = {{"tile", {64, 128, 32, 256}}},
          .run_on_host = transpose_cpu_blocked};
}

Variant cpu_diagonal() {
  return {.name = "cpu-diagonal",
          .summary = "swaps mirror tiles through two such buffers",
          .file = "kernels/transpose/cpu_diagonal.cpp",
          .parameters = {{"tile", {64, 128, 32, 256}}},
          .applies = is_square,
          .run_on_host = transpose_cpu_diagonal};
}

}  // namespace

Variant ordered_variant() {
  Variant variant = padded();
  variant.name = "ordered";
  variant.summary = "takes tiles in an order that suits the memory";
  variant.file = "kernels/transpose/ordered.cuh";
  variant.parameters = {{"tile", {64, 32, 128}}, {"threads", {512, 256}}, {"order", {2, 3}}};
  variant.constraint = [](const Config& config, int bytes) {
    return wide_tile_divides(config, bytes) && config["order"] <= 4;
  };
  variant.tries_side = [](Index side, int bytes) {
    return std::clamp(256 / bytes, 32, 128) == side;
  };
  variant.kernel = "transpose_ordered";
  return variant;
}

std::vector<Variant> transpose_tile_variants() {
  return {direct(), paced(), naive(), coalesced(), shared(), padded(), cpu_naive(), cpu_blocked()};
}

std::vector<Variant> transpose_variants() {
  // The last that applies is the default, so `wide` follows `realigned`, which takes any view.
  return {direct(),
          paced(),
          naive(),
          coalesced(),
          shared(),
          padded(),
          ordered_variant(),
          packed_transpose_variant(),
          realigned_variant(),
          wide_variant(),
          unzip_variant(),
          zip_variant(),
          cpu_naive(),
          cpu_blocked()};
}

std::vector<Variant> transpose_inplace_variants() {
  return {diagonal(), mirror_variant(), slabs_variant(), cpu_diagonal(), cpu_slabs_variant()};
}

}  // namespace tilewright
