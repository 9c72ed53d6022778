#pragma once

#include <map>

#include "kernels/permute/detail/box.hpp"
#include "kernels/permute/detail/tile_params.cuh"

namespace tilewright {

/// A tile's tables have 16-bit offsets, which must also reach over its padding.
inline constexpr Index most_tiling_kib = 56;

/// What a tiling depends on, beside the problem.
struct TilingOptions {
  int element_bytes;
  int threads;
  int shared_bytes;  ///< The most for the tile and its tables, before the padding against bank
                     ///< conflicts.
  bool packed;       ///< For `packed`, or else for `tiled`.

  /// Whether a thread gathers several elements into each word that it stores.
  bool gathers() const { return packed && element_bytes < 4; }
};

/// A tiling holds for any pointers that lie as far past a multiple of this many bytes.
inline constexpr int tiling_alignment = 128;

/// Works out the tiles from the shape alone. An empty problem has none.
TileParams tile_for_gpu(const PermuteParams& params, const TilingOptions& options);

/// Keeps the tilings of recent shapes, since one takes far longer to work out than to launch.
class TilingCache {
 public:
  explicit TilingCache(const TilingOptions& options) : options_(options) {}

  /// It is valid until the next call.
  const TileParams& tiling_of(const PermuteParams& params);

 private:
  using Key = std::array<Index, 2 + 3 * most_permute_axes>;

  TilingOptions options_;
  std::map<Key, TileParams> known_;
};

}  // namespace tilewright
