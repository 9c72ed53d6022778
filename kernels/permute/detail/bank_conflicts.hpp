#pragma once

#include "kernels/permute/detail/tile_params.cuh"

namespace tilewright {

/// The mean number of passes (wavefronts) that shared memory needs to give a warp 128 bytes of the
/// output. It replays the gathers of a few warps of the first tile.
double gather_wavefronts(const TileParams& tiling, int element_bytes);

}  // namespace tilewright
