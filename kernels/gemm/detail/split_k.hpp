// Split-K. A C with few tiles leaves most SMs idle, so k is cut into slices too. Each block writes
// its slice's partial sums to scratch, and split_k_reduce.cuh adds them up.
#pragma once

#include "kernels/gemm/detail/params.cuh"
#include "runtime/core/variant.hpp"

namespace tilewright {

/// What the split-K heuristic needs to know about a kernel.
struct Tiling {
  Index rows;
  Index cols;
  Index resident_blocks;  ///< Blocks per SM.
  /// The cost of storing and reloading a block's partial sums, as the number of values of k that it
  /// could multiply in that time.
  Index reduction_cost;
  Index pieces_per_sum = 1;  ///< Or 2, for a float and its remainder.
};

/// The scratch memory for as many slices as might pay on any GPU.
std::size_t split_k_scratch_bytes(const Tiling& tiling, const GemmParams& params,
                                  int element_bytes);

/// The values of k per slice that are fastest and fit `params.scratch`, or 0 for no split-K.
Index split_k_depth(const Tiling& tiling, const GemmParams& params, int element_bytes,
                    int processors);

/// The number of split-K slices that `params.slice_depth` gives.
Index slice_count(const GemmParams& params);

/// The number of output tiles times the number of split-K slices.
Index work_tile_count(const GemmParams& params, Index tile_rows, Index tile_cols);

/// Wraps `multiply` so that it uses split-K where that pays.
Launch with_split_k(const Assembly& assembly, const Tiling& tiling, Launch multiply);

/// The split-K source files, for a variant's `other_files`.
std::vector<std::string> split_k_files();

}  // namespace tilewright
