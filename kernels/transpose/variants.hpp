#pragma once

#include <vector>

#include "kernels/variant.hpp"

namespace tilewright {

std::vector<Variant> transpose_variants();
std::vector<Variant> transpose_inplace_variants();

void transpose_cpu_naive(const Config& config, const Operands& operands, int element_bytes);
void transpose_cpu_blocked(const Config& config, const Operands& operands, int element_bytes);
void transpose_cpu_diagonal(const Config& config, const Operands& operands, int element_bytes);

}  // namespace tilewright
