#include "kernels/gemm/variants.hpp"

#include <cstdlib>
#include <limits>

#include "device/gpu_kernel.hpp"
#include "kernels/gemm/detail/model.hpp"
#include "kernels/gemm/detail/openblas.hpp"

namespace tilewright {
namespace {

Geometry thread_per_element(const Config& config, const GemmParams& params, int /*bytes*/) {
  const Index tile = config["tile"];
  return {tile_count(params.c, tile, tile), tile * tile};
}

Variant naive() {
  return {.name = "naive",
          .summary = "gives each thread one element, and reads from global memory",
          .file = "kernels/gemm/naive.cuh",
          .parameters = {{"tile", {32, 16, 8}}},
          .kernel = "gemm_naive",
          .geometry = thread_per_element};
}

Variant tiled() {
  return {.name = "tiled",
          .summary = "stages tiles of A and B in shared memory",
          .file = "kernels/gemm/tiled.cuh",
          .parameters = {{"tile", {32, 16, 8}}},
          .kernel = "gemm_tiled",
          .geometry = [](const Config& config, const GemmParams& params, int bytes) {
            Geometry geometry = thread_per_element(config, params, bytes);
            geometry.shared_bytes = 2 * geometry.threads * accumulator_bytes(bytes);
            return geometry;
          }};
}

Index thread_count(const Config& config) {
  return config["tile_m"] / config["thread_m"] * (config["tile_n"] / config["thread_n"]);
}

bool tiles_divide_evenly(const Config& config, int bytes) {
  const Index vector_size = 16 / bytes;
  const Index threads = thread_count(config);
  const Index accumulator_registers = config["thread_m"] * config["thread_n"] * bytes / 4;
  const auto loadable = [&](Index rows, Index cols) {
    const Index vectors_each = rows * cols / vector_size / threads;
    return cols % vector_size == 0 && threads % (cols / vector_size) == 0 &&
           rows * cols / vector_size % threads == 0 && vectors_each <= 4;
  };
  const auto either_way = [&](Index width) {
    return loadable(width, config["depth"]) && loadable(config["depth"], width);
  };
  return config["thread_m"] % vector_size == 0 &&
         config["tile_m"] % (4 * config["thread_m"]) == 0 &&
         config["thread_n"] % vector_size == 0 &&
         config["tile_n"] % (8 * config["thread_n"]) == 0 && accumulator_registers <= 128 &&
         threads <= 256 && either_way(config["tile_m"]) && either_way(config["tile_n"]);
}

Variant registers() {
  return {.name = "registers",
          .summary = "keeps a patch of C in each thread's registers",
          .file = "kernels/gemm/registers.cuh",
          .parameters = {{"tile_m", {128, 64, 256}},
                         {"tile_n", {128, 64, 256}},
                         {"depth", {8, 16}},
                         {"thread_m", {16, 8}},
                         {"thread_n", {8}}},
          .dtypes = {"f32", "f32split", "f64"},
          .constraint = tiles_divide_evenly,
          .kernel = "gemm_registers",
          .geometry = [](const Config& config, const GemmParams& params, int bytes) {
            const Index row_bytes = (config["tile_m"] + config["tile_n"]) * bytes + 2 * 16;
            return Geometry{tile_count(params.c, config["tile_m"], config["tile_n"]),
                            thread_count(config),
                            static_cast<std::size_t>(2 * config["depth"] * row_bytes)};
          }};
}

/// `dot` pays only where each block reads a long, contiguous row or column, the vector fits the L1,
/// and there are blocks for several waves.
double dot_seconds(const Config& /*config*/, const GemmParams& x, std::string_view dtype,
                   const DeviceInfo& device) {
  const bool has_contiguous_lines =
      x.c.cols == 1 ? !x.a.column_major && (x.b.column_major || x.b.stride == 1)
                    : x.b.column_major && (!x.a.column_major || x.a.stride == 1);
  const std::size_t line_bytes = x.a.cols * element_bytes(dtype);
  if (!has_contiguous_lines || line_bytes < 16 * kib || line_bytes > 64 * kib ||
      elements(x.c) < Index{16} * device.processors)
    return std::numeric_limits<double>::infinity();
  return read_seconds(static_cast<double>(line_bytes * elements(x.c)), device);
}

Variant dot() {
  return {
      .name = "dot",
      .summary = "gives each block one element, for a matrix times a vector",
      .file = "kernels/gemm/dot.cuh",
      .parameters = {{"threads", {256, 128, 512}}},
      .dtypes = {"f32", "f64"},
      .constraint = [](const Config& config, int) { return config["threads"] % warp_size == 0; },
      .applies = [](const GemmParams& x, int) { return x.c.rows == 1 || x.c.cols == 1; },
      .estimate = dot_seconds,
      .kernel = "gemm_dot",
      .geometry =
          [](const Config& config, const GemmParams& params, int bytes) {
            return Geometry{elements(params.c), config["threads"],
                            static_cast<std::size_t>(config["threads"] / warp_size * bytes)};
          }};
}

bool is_switched_on(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::string_view(value) != "0";
}

/// These variables make cuBLAS multiply in TF32, or emulate floats and doubles with shorter
/// numbers, although its handle asks for neither. Our own kernels then run in its place.
Variant strict_cublas() {
  Variant variant = cublas_variant();
  variant.applies = [](const GemmParams&, int bytes) {
    if (bytes == 8) return !is_switched_on("CUBLAS_EMULATE_DOUBLE_PRECISION");
    return bytes != 4 || !(is_switched_on("NVIDIA_TF32_OVERRIDE") ||
                           is_switched_on("CUBLAS_EMULATE_SINGLE_PRECISION"));
  };
  return variant;
}

Variant with_tma_model(Variant variant) {
  variant.estimate = tma_seconds;
  return variant;
}

Variant cpu_tiled() {
  return {.name = "cpu-tiled",
          .summary = "runs plain loops over tiles that stay in the cache",
          .file = "kernels/gemm/cpu_tiled.cpp",
          .parameters = {{"tile", {128, 64, 32}}},
          .run_on_host = gemm_cpu_tiled,
          .other_files = {"kernels/gemm/detail/cpu_half_precision.cpp"}};
}

Variant cpu_blas() {
  return {
      .name = "cpu-blas",
      .summary = "hands each tile to OpenBLAS",
      .file = "kernels/gemm/cpu_blas.cpp",
      .parameters = {{"tile", {2048, 512, 128}}},
      .applies = [](const GemmParams&, int) { return openblas_fits(); },
      .run_on_host = gemm_cpu_blas,
      .other_files = {"kernels/gemm/cpu_tiled.cpp", "kernels/gemm/detail/cpu_half_precision.cpp"}};
}

}  // namespace

void launch_early(const GpuKernel& kernel, Geometry geometry, const GemmParams& params,
                  const DeviceInfo& /*device*/, Stream& stream) {
  kernel.launch_early(stream, geometry, params);
}

std::vector<Variant> gemm_variants() {
  // cuBLAS stands first, so that it is never the default of a search.
  return {strict_cublas(),
          naive(),
          tiled(),
          dot(),
          registers(),
          sliced_variant(),
          sliced_mma_variant(),
          pipelined_variant(),
          pipelined_tail_variant(),
          dmma_variant(),
          dmma_tail_variant(),
          mma_variant(),
          with_tma_model(wgmma_variant()),
          widened_variant(),
          with_tma_model(split_variant()),
          cpu_tiled(),
          cpu_blas()};
}

std::vector<Variant> gemm_tile_variants() {
  std::vector<Variant> variants = gemm_variants();
  // Streamed tiles may read C in one type and write it in another, which cuBLAS cannot do. They
  // also get no spare scratch for a tail, and the thin kernels cannot carry partial sums from one
  // panel to the next.
  std::erase_if(variants, [](const Variant& variant) {
    return variant.is_vendor_library() || variant.name.ends_with("-tail") ||
           variant.name.starts_with("sliced") || variant.name == "dot";
  });
  return variants;
}

}  // namespace tilewright
