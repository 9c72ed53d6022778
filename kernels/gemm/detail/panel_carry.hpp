// The host side of the totals in panel_total.cuh.
#pragma once

#include "kernels/gemm/detail/params.cuh"
#include "runtime/core/variant.hpp"

namespace tilewright {

/// A C with this many elements fills a GPU so evenly that cuBLAS sums all of k in one run. Adding
/// the panels as plain floats is more accurate than that, and leaves more room for the block of C.
inline constexpr Index least_c_without_carry = Index{16384} * 16384;

/// Adds the carry to `multiply`, for the steps of a plan that have coarse parts in their sums.
Launch with_panel_carry(const Assembly& assembly, bool on_gpu, Launch multiply);

/// What panel_carry.cuh does, for a block of C in host memory.
void carry_on_host(const GemmParams& step);

}  // namespace tilewright
