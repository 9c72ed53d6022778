#pragma once

#include "kernels/permute/detail/box.hpp"
#include "kernels/permute/detail/tile_params.cuh"

namespace tilewright {

using Cuts = std::array<Cut, most_permute_axes>;

/// Sets the grid of such tiles, and the order in which blocks take them.
void add_grid(TileParams& tiling, const PermuteParams& params, const Extents& tile,
              const Cuts& cuts, int element_bytes);

}  // namespace tilewright
