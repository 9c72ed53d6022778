#pragma once

#include "kernels/permute/detail/tile_params.cuh"

namespace tilewright {

/// In bytes from the tile's first element.
struct TilePlace {
  Index global = 0;
  int shared = 0;
};

/// The offsets of element number `index`, counted through these axes with the first one fastest.
TilePlace place_of(const TileAxes& axes, unsigned index);

/// The mean number of passes (wavefronts) that shared memory needs to give a warp 128 bytes of the
/// output. It replays the gathers of a few warps of the first tile.
double gather_wavefronts(const TileParams& tiling, int element_bytes);

}  // namespace tilewright
