// A model of the time that `packed` takes on elements of 1 and 2 bytes, by which its tile is
// chosen.
//
// Wider elements run at the speed of memory in almost any tile. Small ones need so many
// instructions that any of three things may be the limit: the SM's issue slots, shared memory, or
// the writes that fill only a part of a sector.
#pragma once

#include "kernels/permute/detail/tile_params.cuh"

namespace tilewright {

/// A tiling, with what its tables do not show.
struct ModelledTiling {
  const TileParams& tiling;
  int element_bytes;
  int threads;
  double tile_bytes;     ///< The mean of what a tile moves, ragged ones included.
  double out_row_bytes;  ///< Before a row is split into segments.
  Index out_alignment;   ///< Of those rows, in bytes.
  double wavefronts;     ///< From `gather_wavefronts`.
};

/// As a multiple of a copy's time.
double relative_time(const ModelledTiling& tile);

}  // namespace tilewright
