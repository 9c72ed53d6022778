#pragma once

#include <vector>

#include "kernels/permute/detail/params.cuh"
#include "runtime/core/variant.hpp"

namespace tilewright {

std::vector<Variant> permute_variants();
/// For the tiles of streamed host data. These take any strides, and PCIe is slower than they are.
std::vector<Variant> permute_tile_variants();

/// `packed` as a variant of the transposes, which are permutations of two axes.
Variant packed_transpose_variant();

/// Whether both tensors have an axis with a stride of 1, which `packed` needs.
bool has_adjacent_elements(const PermuteParams& params);
/// Whether the innermost axis stays, and is whole, aligned vectors, which `rows` needs.
bool has_vector_rows(const PermuteParams& params, int element_bytes);

void permute_cpu_naive(const Config& config, const PermuteParams& params, int element_bytes);
void permute_cpu_blocked(const Config& config, const PermuteParams& params, int element_bytes);

}  // namespace tilewright
