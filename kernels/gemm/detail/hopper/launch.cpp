#include "kernels/gemm/detail/hopper/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <random>

#include "device/driver.hpp"
#include "kernels/gemm/detail/hopper/waves.hpp"
#include "kernels/gemm/detail/split_k.hpp"
#include "runtime/core/random_bits.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

namespace {

/// Which tile loses least to partial waves and ragged edges varies between similar shapes. So the
/// model chooses among all that a variant lists, whatever won on another shape.
Config fastest_config(const Config& stored, const std::vector<Parameter>& parameters,
                      decltype(Variant::constraint) is_valid, const GemmParams& x,
                      const DeviceInfo& device) {
  std::vector<Config> configs = {stored};
  for (const Parameter& parameter : parameters) {
    std::vector<Config> longer;
    for (const Config& config : configs) {
      for (const Value& value : parameter.values)
        longer.emplace_back(config).values[parameter.name] = value;
    }
    configs = std::move(longer);
  }
  std::erase_if(configs, [&](const Config& config) { return !is_valid(config, 0); });
  return std::ranges::min(configs, {}, [&](const Config& config) {
    return plan_waves(WaveShape::of(config), x, device.processors).microseconds;
  });
}

}  // namespace

TensorMap tensor_map(const Matrix& stored, int rows) {
  static auto* const encode =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  TensorMap map{};
  if (elements(stored) == 0) return map;  // With a k of 0, nothing is fetched.
  const std::array sides = {static_cast<cuuint64_t>(stored.cols),
                            static_cast<cuuint64_t>(stored.rows)};
  const auto pitch = static_cast<cuuint64_t>(stored.stride * 2);
  const std::array<cuuint32_t, 2> box = {box_cols, static_cast<cuuint32_t>(rows)};
  const std::array<cuuint32_t, 2> every_element = {1, 1};
  const CUresult status =
      encode(reinterpret_cast<CUtensorMap*>(&map), CU_TENSOR_MAP_DATA_TYPE_UINT16, sides.size(),
             stored.data, sides.data(), &pitch, box.data(), every_element.data(),
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw Error(
        fmt::format("describing a {}x{} matrix with a stride of {} to the GPU failed: error {}",
                    stored.rows, stored.cols, stored.stride, static_cast<int>(status)));
  }
  return map;
}

Geometry persistent(Geometry geometry, const DeviceInfo& device) {
  geometry.blocks = std::min<Index>(geometry.blocks, usable_processors(device.processors));
  return geometry;
}

unsigned long long fresh_flag_value() {
  static const std::uint64_t start = std::uint64_t{std::random_device()()} << 32;
  static std::atomic<std::uint64_t> launches = 0;
  return random_bits(0, start + launches++) | 1;  // A cleared flag is 0.
}

bool fits_tma(const GemmParams& params) {
  return std::max({params.c.rows, params.c.cols, params.a.cols}) < INT_MAX / 4;
}

Variant on_hopper(Variant variant) {
  variant.least_capability = 90;
  variant.only_that_capability = true;
  variant.geometry = [](const Config& config, const GemmParams& x, int) {
    constexpr std::size_t barriers_and_alignment = 2048;
    const Index cluster = config["cluster"];
    return Geometry{cluster * work_tile_count(x, cluster * config["tile_m"], config["tile_n"]),
                    (1 + config["tile_m"] / box_rows) * 4 * warp_size,
                    max_pipeline_bytes + barriers_and_alignment};
  };
  variant.refit = [parameters = variant.parameters, is_valid = variant.constraint](
                      const Config& stored, const GemmParams& x, const DeviceInfo& device) {
    return fastest_config(stored, parameters, is_valid, x, device);
  };
  variant.other_files = {"kernels/gemm/detail/hopper/waves.cpp"};
  return variant;
}

}  // namespace tilewright
