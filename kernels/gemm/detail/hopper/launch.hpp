// What the host side of `wgmma` and `split` has in common.
#pragma once

#include "device/gpu_kernel.hpp"
#include "kernels/gemm/detail/hopper/arguments.cuh"
#include "runtime/core/variant.hpp"

namespace tilewright {

/// Describes a row-major matrix of 16-bit elements to TMA, for boxes of `rows` by `box_cols`.
TensorMap tensor_map(const Matrix& stored, int rows = box_rows);

/// A persistent launch has at most one block per SM, in whole clusters.
Geometry persistent(Geometry geometry, const DeviceInfo& device);

/// For `TmaParams::ready`: 63 random bits, which nothing that lay in scratch before will match.
unsigned long long fresh_flag_value();

/// Fills in what a variant that is built on warp_specialized.cuh requires, and its geometry.
Variant on_hopper(Variant variant);

/// Whether TMA's 32-bit coordinates reach all of a GEMM.
bool fits_tma(const GemmParams& params);

}  // namespace tilewright
