#include "kernels/permute/detail/tiling.hpp"

#include <algorithm>
#include <limits>

#include "kernels/permute/detail/tiler.hpp"
#include "runtime/core/alignment.cuh"

namespace tilewright {
namespace {

// A row of the output that starts within a sector is expensive, because two blocks then each write
// a part of that sector.
constexpr BoxCosts usual_costs = {.in_row = 32,
                                  .out_row = 64,
                                  .misaligned_in_row = 24,
                                  .misaligned_out_row = 160,
                                  .odd_out_row = 160,
                                  .tile = 1024};
constexpr BoxCosts for_long_in_rows = {128, 64, 100, 160, 160, 1024};
constexpr BoxCosts for_long_out_rows = {32, 64, 24, 480, 160, 1024};

/// A smaller tensor takes little longer than a launch, whatever its tiles.
constexpr Index least_searched_bytes = Index{4} << 20;

TilingOptions shrunk(TilingOptions options, double share) {
  options.shared_bytes = static_cast<int>(share * options.shared_bytes);
  return options;
}

/// Large tiles have long rows, but a smaller one may divide the block's threads better, or leave
/// the room for a padding that avoids bank conflicts. So a model chooses among several.
TileParams fastest_for_gathers(const PermuteParams& params, const TilingOptions& options) {
  // Where a middling tile is near a copy's speed already, the model cannot tell a better one.
  constexpr double first_share = 0.7;
  constexpr double near_a_copy = 1.15;
  std::vector<Extents> boxes;
  TileParams fastest;
  double least = std::numeric_limits<double>::infinity();
  for (const double share : {first_share, 1.0, 0.85, 0.45}) {
    for (const BoxCosts& costs : {usual_costs, for_long_in_rows, for_long_out_rows}) {
      const Tiler tiler(params, shrunk(options, share), costs);
      if (std::ranges::count(boxes, tiler.box()) > 0 || tiler.least_time() >= least) continue;
      boxes.push_back(tiler.box());
      const TileParams tiling = tiler.with_best_padding();
      const double time = tiler.time_of(tiling);
      if (time <= near_a_copy) return tiling;
      if (time >= least) continue;
      least = time;
      fastest = tiling;
    }
  }
  return fastest;
}

}  // namespace

TileParams tile_for_gpu(const PermuteParams& params, const TilingOptions& options) {
  if (params.elements() == 0) return {};
  if (options.gathers() && params.elements() * options.element_bytes >= least_searched_bytes)
    return fastest_for_gathers(params, options);
  return Tiler(params, options, usual_costs).with_best_padding();
}

const TileParams& TilingCache::tiling_of(const PermuteParams& params) {
  constexpr std::size_t most_known = 1024;
  Key key = {bytes_past(params.in, tiling_alignment), bytes_past(params.out, tiling_alignment)};
  for (int i = 0; i < params.rank; ++i) {
    const auto& [length, in_stride, out_stride] = params.axis[i];
    std::ranges::copy(std::array{length, in_stride, out_stride}, &key[2 + 3 * i]);
  }
  auto found = known_.find(key);
  if (found == known_.end()) {
    if (known_.size() == most_known) known_.clear();
    found = known_.emplace(key, tile_for_gpu(params, options_)).first;
  }
  found->second.in = static_cast<const unsigned char*>(params.in);
  found->second.out = static_cast<unsigned char*>(params.out);
  return found->second;
}

}  // namespace tilewright
