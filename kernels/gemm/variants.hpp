#pragma once

#include <vector>

#include "kernels/gemm/detail/arguments.hpp"
#include "runtime/core/variant.hpp"

namespace tilewright {

/// The size of the type that a GEMM accumulates in.
constexpr int accumulator_bytes(int element_bytes) { return element_bytes == 8 ? 8 : 4; }

std::vector<Variant> gemm_variants();
std::vector<Variant> gemm_tile_variants();

Variant sliced_variant();
Variant sliced_mma_variant();
Variant pipelined_variant();
Variant dmma_variant();
Variant pipelined_tail_variant();
Variant dmma_tail_variant();
Variant widened_variant();
Variant mma_variant();
Variant wgmma_variant();
Variant split_variant();
Variant cublas_variant();

/// A `Variant::launch` for a kernel that waits for the one before it, as in dependent_launch.cuh.
void launch_early(const GpuKernel& kernel, Geometry geometry, const GemmParams& params,
                  const DeviceInfo& device, Stream& stream);

/// Shortens the lists of a sliced variant's space to the values that could win on this problem.
void keep_promising_tiles(Space& space, const GemmParams& params);

/// The model's estimate for `wgmma` and `split`.
double tma_seconds(const Config& config, const GemmParams& params, std::string_view dtype,
                   const DeviceInfo& device);

void gemm_cpu_tiled(const Config& config, const GemmParams& params, int element_bytes);
void gemm_cpu_blas(const Config& config, const GemmParams& params, int element_bytes);
/// Multiplies bf16 or f16 operands with one of the two above, on tiles converted to float.
void gemm_cpu_half_precision(const decltype(Variant::run_on_host)& multiply, const Config& config,
                             const GemmParams& params);

}  // namespace tilewright
