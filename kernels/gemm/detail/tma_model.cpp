// The model's view of the variants that load with TMA, from the tile and the cluster they declare.
#include <algorithm>

#include "kernels/gemm/detail/costs.hpp"
#include "kernels/gemm/detail/split_k.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {

double tma_seconds(const Config& config, const GemmParams& params, std::string_view dtype,
                   const DeviceInfo& device) {
  const int bytes = element_bytes(dtype);
  const bool splits = arithmetic_of(dtype) == Math::split;
  const TiledKernel kernel = {.costs = splits ? split_costs : wgmma_costs,
                              .units = Units::half_tensor_cores,
                              .element_bytes = bytes,
                              .tile_m = config["tile_m"],
                              .tile_n = config["tile_n"],
                              .depth = 64,
                              .step = 64,
                              .threads = 2 * config["tile_m"],
                              .most_resident = 1};

  // An operand is first rewritten if it must be split, or if TMA cannot load it in place.
  double seconds = 0;
  for (const Matrix& operand : {params.a, params.b}) {
    if (splits || !rows_aligned(operand, bytes))
      seconds += copy_seconds((splits ? 3.0 : 2.0) * bytes * elements(operand), device);
  }
  // The blocks of a cluster lie one under another, and all run even if C ends above some of them.
  GemmParams x = params;
  x.c.rows =
      std::max(x.c.rows, round_up(x.c.rows, config["cluster"] * kernel.tile_m) - kernel.tile_m + 1);
  const Tiling tiling = {kernel.tile_m, kernel.tile_n, 1, splits ? 192 : 1024};
  x.scratch.cols = static_cast<Index>(split_k_scratch_bytes(tiling, x, bytes));
  return seconds +
         tiled_seconds(kernel, x, split_k_depth(tiling, x, bytes, device.processors), device);
}

}  // namespace tilewright
