#pragma once

#include <vector>

#include "kernels/variant.hpp"

namespace tilewright {

std::vector<Variant> gemm_variants();

void gemm_cpu_tiled(const Config& config, const Operands& operands, int element_bytes);
void gemm_cpu_blas(const Config& config, const Operands& operands, int element_bytes);

}  // namespace tilewright
