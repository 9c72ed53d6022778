#include "kernels/permute/variants.hpp"

#include <algorithm>
#include <memory>

#include "kernels/permute/detail/layout.hpp"
#include "kernels/permute/detail/tiling.hpp"
#include "kernels/transpose/variants.hpp"
#include "runtime/core/alignment.cuh"

namespace tilewright {
namespace {

constexpr int vector_bytes = 16;
constexpr Index least_vector_row = 512;  // Bytes. Shorter rows are faster in tiles.

Variant naive() {
  return {.name = "naive",
          .summary = "splits each element's index into its axes",
          .file = "kernels/permute/naive.cuh",
          .parameters = {{"threads", {256}}},
          .kernel = "permute_naive",
          .geometry = [](const Config& config, const PermuteParams& params, int) {
            constexpr Index most_blocks = 1 << 30;
            return Geometry{std::min(divide_up(params.elements(), config["threads"]), most_blocks),
                            config["threads"]};
          }};
}

RowsParams in_vectors(const PermuteParams& params, int bytes) {
  const int per_vector = vector_bytes / bytes;
  RowsParams rows = {params, {}, static_cast<unsigned>(params.elements() / per_vector)};
  rows.vectors.axis[0].length /= per_vector;
  for (int i = 0; i < params.rank; ++i) {
    PermuteAxis& axis = rows.vectors.axis[i];
    if (i > 0) axis = {axis.length, axis.in_stride / per_vector, axis.out_stride / per_vector};
    rows.length[i] = Divisor(axis.length);
  }
  return rows;
}

Geometry rows_geometry(const Config& config, Index vectors) {
  return {divide_up(vectors, config["threads"] * config["vectors"]), config["threads"]};
}

Variant rows() {
  return {.name = "rows",
          .summary = "copies rows 16 bytes at a time. For aligned rows that stay innermost",
          .file = "kernels/permute/rows.cuh",
          .parameters = {{"threads", {256, 128, 512}}, {"vectors", {1, 2, 4}}},
          .constraint = [](const Config& config, int) { return config["vectors"] <= 8; },
          .applies = has_vector_rows,
          .kernel = "permute_rows",
          .geometry =
              [](const Config& config, const PermuteParams& params, int bytes) {
                return rows_geometry(config, params.elements() * bytes / vector_bytes);
              },
          .assemble = [](const Assembly& assembly) -> Launch {
            Variant step = rows();
            step.geometry = [](const Config& config, const RowsParams& params, int) {
              return rows_geometry(config, params.count);
            };
            return [launch = assembly.load(step, assembly.config),
                    bytes = element_bytes(assembly.dtype)](const PermuteParams& params,
                                                           Stream& stream) {
              launch(in_vectors(params, bytes), stream);
            };
          }};
}

TilingOptions tiling_options(const Config& config, int bytes) {
  return {bytes, static_cast<int>(config["threads"]), static_cast<int>(config["kib"] * kib),
          config.variant == "packed"};
}

Geometry tiling_geometry(const Config& config, const TileParams& tiling, int /*bytes*/) {
  return {tiling.blocks, config["threads"], static_cast<std::size_t>(tiling.shared_bytes)};
}

PermuteParams as_given(const KernelParams& params) {
  return static_cast<const PermuteParams&>(params);
}

PermuteParams from_transpose(const KernelParams& given) {
  const TransposeParams& params = given;
  const Matrix& in = params.in;
  // The strides are positive, so no pointer moves, and the element's size does not matter.
  return merged({{in.rows, in.stride, 1}, {in.cols, 1, params.out.stride}}, in.data,
                params.out.data, 1);
}

/// `tiled` or `packed`, for the operation whose parameters `Read` takes. The kernel's own parameter
/// is the tiling, which is worked out when a shape is first seen.
template <PermuteParams (*Read)(const KernelParams&)>
Variant on_tiles(const std::string& name) {
  return {.name = name,
          .summary = {},
          .file = "kernels/permute/" + name + ".cuh",
          .parameters = {{"kib", {36, 24, 52}}, {"threads", {512, 256}}},
          .constraint =
              [](const Config& config, int) {
                return config["threads"] % warp_size == 0 && config["threads"] >= 64 &&
                       config["kib"] <= most_tiling_kib;
              },
          .kernel = "permute_" + name,
          .geometry =
              [](const Config& config, const KernelParams& params, int bytes) {
                return tiling_geometry(
                    config, tile_for_gpu(Read(params), tiling_options(config, bytes)), bytes);
              },
          .assemble = [](const Assembly& assembly) -> Launch {
            Variant step = on_tiles<Read>(assembly.config.variant);
            step.geometry = tiling_geometry;
            const auto tilings = std::make_shared<TilingCache>(
                tiling_options(assembly.config, element_bytes(assembly.dtype)));
            return [launch = assembly.load(step, assembly.config), tilings](
                       const KernelParams& params, Stream& stream) {
              launch(tilings->tiling_of(Read(params)), stream);
            };
          }};
}

Variant tiled() {
  Variant variant = on_tiles<as_given>("tiled");
  variant.summary = "permutes a tile of several axes in shared memory";
  return variant;
}

Variant packed() {
  Variant variant = on_tiles<as_given>("packed");
  variant.summary = "loads aligned vectors, and packs small elements into aligned words";
  variant.applies = [](const PermuteParams& params, int) { return has_adjacent_elements(params); };
  return variant;
}

Variant cpu_naive() {
  return {.name = "cpu-naive",
          .summary = "gives each thread a band of the output",
          .file = "kernels/permute/cpu_naive.cpp",
          .parameters = {{"kib", {64}}},
          .run_on_host = permute_cpu_naive};
}

Variant cpu_blocked() {
  return {.name = "cpu-blocked",
          .summary = "permutes a tile in a buffer that stays in the cache",
          .file = "kernels/permute/cpu_blocked.cpp",
          .parameters = {{"kib", {32, 16, 64, 256}}},
          .run_on_host = permute_cpu_blocked};
}

}  // namespace

bool has_adjacent_elements(const PermuteParams& params) {
  const TensorOrder in = TensorOrder::of_input(params);
  return params.axis[0].out_stride == 1 && in.stride[in.axes[0]] == 1;
}

bool has_vector_rows(const PermuteParams& params, int element_bytes) {
  const PermuteAxis& row = params.axis[0];
  Index starts = row.length;
  for (int i = 1; i < params.rank; ++i)
    starts |= params.axis[i].in_stride | params.axis[i].out_stride;
  return row.in_stride == 1 && row.out_stride == 1 &&
         row.length * element_bytes >= least_vector_row &&
         starts * element_bytes % vector_bytes == 0 && bytes_past(params.in, vector_bytes) == 0 &&
         bytes_past(params.out, vector_bytes) == 0 &&
         params.elements() * element_bytes / vector_bytes < Index{1} << 31;
}

Variant packed_transpose_variant() {
  Variant variant = on_tiles<from_transpose>("packed");
  variant.summary = "is permute's tile, shaped to the matrix. For a side of up to 256";
  variant.applies = [](const TransposeParams& params, int) {
    const Index side = std::min(params.in.rows, params.in.cols);
    return side > 1 && side <= most_fields;
  };
  return variant;
}

std::vector<Variant> permute_tile_variants() { return {tiled(), cpu_blocked()}; }

std::vector<Variant> permute_variants() {
  return {naive(), tiled(), packed(), rows(), cpu_naive(), cpu_blocked()};
}

}  // namespace tilewright
