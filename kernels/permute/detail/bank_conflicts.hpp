#pragma once

#include "kernels/permute/detail/tile_params.cuh"

namespace tilewright {

/// In bytes from the tile's first element.
struct TilePlace {
  Index global = 0;
  int shared = 0;
};

/// Where counting through these axes has got to at `index`.
TilePlace place_of(const TileAxes& axes, unsigned index);

/// The mean number of passes (wavefronts) that shared memory needs to give a warp 128 bytes of the
/// output. It replays the gathers of a few warps of the first tile.
double gather_wavefronts(const TileParams& tiling, int element_bytes);

}  // namespace tilewright
