// The estimate for the variants that load with TMA: the wave model that also chooses their tile and
// their split-K, and the passes that prepare their operands.
#include "kernels/gemm/detail/hopper/waves.hpp"
#include "kernels/gemm/detail/model.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

/// The wave model's times include what an empty launch takes, which all other estimates leave out.
constexpr double empty_launch_seconds = 3.8e-6;
/// `split` launches several small kernels around its GEMM.
constexpr double split_launches_seconds = 12e-6;

}  // namespace

double tma_seconds(const Config& config, const GemmParams& params, std::string_view dtype,
                   const DeviceInfo& device) {
  const int bytes = element_bytes(dtype);
  const WaveShape shape = WaveShape::of(config);
  double seconds =
      1e-6 * plan_waves(shape, params, device.processors).microseconds - empty_launch_seconds;
  if (shape.splits_operands) {
    // Splitting reads an operand twice and writes it once.
    for (const Matrix& operand : {params.a, params.b})
      seconds += copy_seconds(3.0 * bytes * elements(operand), device);
    return seconds + split_launches_seconds;
  }
  Index repacked = 0;
  for (const Matrix& operand : {params.a, params.b})
    repacked += rows_aligned(operand, bytes) ? 0 : elements(operand);
  return seconds + (repacked == 0 ? 0 : copy_seconds(2.0 * bytes * repacked, device));
}

}  // namespace tilewright
