// The tile scheduler maps a number to a work tile: a tile of C, over all of k or a split-K slice.
#pragma once

#include "kernels/detail/prelude.cuh"
#include "kernels/gemm/detail/params.cuh"

using tilewright::GemmParams;

struct WorkTile {
  Corner corner;
  int slice;
  Index first_k;
  Index end_k;
};

/// Enumerates the work tiles of a GEMM in the order in which blocks take them.
template <int Rows, int Cols>
class TileScheduler {
 public:
  __device__ explicit TileScheduler(const GemmParams& params)
      : down_((params.c.rows + Rows - 1) / Rows),
        across_((params.c.cols + Cols - 1) / Cols),
        k_(params.a.cols),
        slice_depth_(params.slice_depth > 0 ? params.slice_depth : k_) {}

  __device__ unsigned count() const {
    return down_ * across_ *
           (slice_depth_ < k_ ? unsigned((k_ + slice_depth_ - 1) / slice_depth_) : 1);
  }

  /// Grouped rasterization: tiles go column by column within a band of rows. The tiles in flight
  /// then form nearly a square, which needs the least of A and B in the L2.
  __device__ WorkTile operator[](unsigned number) const {
    constexpr unsigned band = 2048 / Rows;
    const unsigned slice = number / (down_ * across_);
    const unsigned tile = number % (down_ * across_);
    const unsigned top = tile / across_ / band * band;
    const unsigned height = down_ - top < band ? down_ - top : band;
    const unsigned within = tile - top * across_;
    const Index first_k = slice * slice_depth_;
    return {{Index{top + within % height} * Rows, Index{within / height} * Cols},
            int(slice),
            first_k,
            first_k + slice_depth_ < k_ ? first_k + slice_depth_ : k_};
  }

 private:
  unsigned down_;
  unsigned across_;
  Index k_;
  Index slice_depth_;
};
