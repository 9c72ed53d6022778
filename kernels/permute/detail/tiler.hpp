// Lays one tile out: its box, its rows in both tensors, and its padding in shared memory.
#pragma once

#include "kernels/permute/detail/grid.hpp"
#include "kernels/permute/detail/tiling.hpp"

namespace tilewright {

class Tiler {
 public:
  /// `params` must outlive it.
  Tiler(const PermuteParams& params, const TilingOptions& options, const BoxCosts& costs);

  const Extents& box() const { return tile_; }
  /// Tries a few paddings of each axis in turn, and keeps what gives the fewest bank conflicts.
  TileParams with_best_padding() const;

  /// By the model of tiling_model.hpp.
  double time_of(const TileParams& tiling) const;
  /// The same with no bank conflicts, which is quick to work out.
  double least_time() const;

 private:
  /// How the input's rows lie in shared memory.
  struct Padding {
    int access_bytes;
    int row_rank;  ///< Padding goes between rows, so it may pay to have them span fewer axes.
    std::array<int, most_permute_axes> extra{};  ///< In accesses, for each axis across the rows.
    int rotation_shift = 31;  ///< As in TileParams, where this means no rotation.
  };

  void choose_segments();
  double time_of(const TileParams& tiling, double wavefronts) const;
  bool fits(const Extents& tile) const;
  TileParams with(const Padding& padding) const;
  Index add_input(TileParams& tiling, const Padding& padding, Extents& shared) const;
  Index add_output(TileParams& tiling, const Extents& shared) const;
  TileRows rows_of(const TensorOrder& order, int row_rank, const Extents& shared) const;
  void add_axis(TileAxes& axes, const TensorOrder& order, int axis, const Extents& shared) const;

  const PermuteParams& params_;
  TilingOptions options_;
  int bytes_;
  TensorOrder in_;
  TensorOrder out_;
  Extents tile_;
  Cuts cuts_{};
  int most_packed_lanes_;
};

}  // namespace tilewright
