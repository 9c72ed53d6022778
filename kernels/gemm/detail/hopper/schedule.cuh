// The schedule of a persistent kernel, in which each cluster takes one tile of every wave. The host
// does most of its divisions, because a block's first load has to wait for those that remain.
//
// The last wave may have far fewer tiles than there are clusters, and yet takes as long as any
// other. So k may be split in that wave alone. A small C has no other wave.
#pragma once

#include "runtime/core/both_sides.cuh"

namespace tilewright {

/// A cluster's tile of C, counted in tiles, and its slice of k.
struct Task {
  unsigned row;
  unsigned col;
  int first_k;
  int end_k;
  int slice;
  int slices;  ///< The clusters that share a tile are consecutive, in order of `slice`.
};

struct Schedule {
  unsigned down;  ///< Tiles.
  unsigned across;
  unsigned band;         ///< The rows of tiles that are taken together, column by column.
  unsigned whole_tiles;  ///< The first tasks, which span all of k.
  unsigned tasks;
  int k;
  int slices;  ///< Of each later tile.
  int slice_depth;

  TILEWRIGHT_BOTH_SIDES Task operator[](unsigned number) const {
    Task task = {0, 0, 0, k, 0, 1};
    unsigned tile = number;
    if (number >= whole_tiles) {
      tile = whole_tiles + (number - whole_tiles) / slices;
      task.slice = static_cast<int>((number - whole_tiles) % slices);
      task.slices = slices;
      task.first_k = task.slice * slice_depth;
      if (task.slice + 1 < slices) task.end_k = task.first_k + slice_depth;
    }
    // Grouped rasterization, as in tile_scheduler.cuh.
    const unsigned top = tile < band * across ? 0 : tile / (band * across) * band;
    const unsigned height = down - top < band ? down - top : band;
    task.row = top + (tile - top * across) % height;
    task.col = (tile - top * across) / height;
    return task;
  }
};

}  // namespace tilewright
