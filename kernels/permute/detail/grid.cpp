// Blocks start roughly in the order of their index. Tiles that share a sector or a cache line must
// be close in that order, so that the second finds it in L2. Writes gain more from that than reads
// do, so the grid follows the output, with a detour along the input if its rows are short.
#include "kernels/permute/detail/grid.hpp"

#include <algorithm>
#include <cstdlib>

#include "runtime/core/matrix.hpp"

namespace tilewright {
namespace {

constexpr Index long_run = 1024;  // Bytes.
constexpr Index line_bytes = 128;

}  // namespace

void add_grid(TileParams& tiling, const PermuteParams& params, const Extents& tile,
              const Cuts& cuts, int element_bytes) {
  const TensorOrder in = TensorOrder::of_input(params);
  const TensorOrder out = TensorOrder::of_output(params);
  std::array<bool, most_permute_axes> taken{};
  for (int axis = 0; axis < params.rank; ++axis) taken[axis] = tile[axis] == in.length[axis];
  const auto next_of = [&](const TensorOrder& order) {
    return *std::ranges::find(order.axes, false, [&](int axis) { return taken[axis]; });
  };
  const auto step_of = [&](const TensorOrder& order, int axis) {
    return order.stride[axis] * tile[axis] * element_bytes;
  };

  const auto rank = params.rank - std::ranges::count(taken, true);
  Index down = 0;  // The tiles before the detour, and up to its end.
  Index plane = 0;
  for (tiling.blocks = 1; tiling.grid_rank < rank; ++tiling.grid_rank) {
    const bool detour = tiling.grid_rank > 0 && step_of(out, next_of(out)) >= long_run &&
                        std::abs(step_of(in, next_of(in))) < long_run;
    const int axis = next_of(detour ? in : out);
    const Index tiles = divide_up(in.length[axis], tile[axis]);
    taken[axis] = true;
    tiling.grid[tiling.grid_rank] = {Divisor(tiles), cuts[axis],
                                     static_cast<int>(in.length[axis] % tile[axis]),
                                     step_of(in, axis), step_of(out, axis)};
    if (detour && down == 0) down = tiling.blocks;
    tiling.blocks *= tiles;
    if (detour) plane = tiling.blocks;
  }

  // With many tiles before the detour, the cache lines that input rows share would leave the L2
  // before their second use. Bands shorten that distance.
  const bool shares_lines = in.row_alignment(tile, in.row_rank(tile)) * element_bytes < line_bytes;
  if (!shares_lines || down < 2 * Index{Bands::height}) return;
  tiling.bands = {static_cast<unsigned>(down), Divisor(plane),
                  Divisor(plane / down * Bands::height),
                  Divisor(std::max<Index>(1, down % Bands::height))};
}

}  // namespace tilewright
