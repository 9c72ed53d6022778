// The CPU's solve: each thread copies a panel of right-hand sides into its own scratch, where a row
// is contiguous and the panel stays in the cache, and runs forward and backward substitution there.
#include <omp.h>

#include <algorithm>
#include <array>
#include <span>

#include "device/device_info.hpp"
#include "kernels/solve/detail/table.cuh"
#include "kernels/solve/variants.hpp"

namespace tilewright::sparse {
namespace {

template <int Width>
void solve_panel(const SolveParams& params, Index first, void* scratch) {
  auto* const panel = static_cast<std::array<double, Width>*>(scratch);
  const Index count = std::min<Index>(Width, params.x.cols - first);
  const Vectors b(params.b);
  for (Index row = 0; row < params.x.rows; ++row) {
    const double scale = scales_of(params)[row];
    std::array<double, Width>& slot = panel[slots_of(params)[row]];
    for (int i = 0; i < Width; ++i) slot[i] = i < count ? scale * b(row, first + i) : 0;
  }

  const LevelTerms terms(params);
  const auto* const rows = body_of<RowTerms>(params, params.part.rows_offset);
  const auto* const starts = body_of<int>(params, params.part.levels_offset);
  const Index levels = params.part.end_level;
  for (const RowTerms& row : std::span(rows, levels == 0 ? 0 : starts[levels])) {
    std::array<double, Width> sums = panel[row.target];
    for (int term = row.first; term < row.end; ++term) {
      for (int i = 0; i < Width; ++i)
        sums[i] += terms.weights[term] * panel[terms.sources[term]][i];
    }
    panel[row.target] = sums;
  }

  const Vectors x(params.x);
  for (Index row = 0; row < params.x.rows; ++row) {
    for (int i = 0; i < Width && i < count; ++i) x(row, first + i) = panel[row][i];
  }
}

std::size_t panel_bytes(const Config& config, const SolveParams& params) {
  return round_up(params.x.rows * config["vectors"] * Index{sizeof(double)}, table_alignment);
}

}  // namespace

ScratchNeed scratch_for_panels(const Config& config, const SolveParams& params, int /*bytes*/) {
  const Index threads =
      std::clamp<Index>(divide_up(params.x.cols, config["vectors"]), 1, host_threads());
  return {panel_bytes(config, params), (threads - 1) * panel_bytes(config, params)};
}

void solve_on_cpu(const Config& config, const SolveParams& params, int /*bytes*/) {
  const Index width = config["vectors"];
  const auto solve_one = width == 1   ? solve_panel<1>
                         : width == 4 ? solve_panel<4>
                         : width == 8 ? solve_panel<8>
                                      : solve_panel<16>;
  const std::size_t bytes = panel_bytes(config, params);
  const Index panels = divide_up(params.x.cols, width);
  const auto threads = static_cast<int>(std::min<Index>(panels, params.scratch.cols / bytes));
#pragma omp parallel for num_threads(threads) if (threads > 1)
  for (Index panel = 0; panel < panels; ++panel) {
    solve_one(params, panel * width,
              static_cast<std::byte*>(params.scratch.data) + omp_get_thread_num() * bytes);
  }
}

}  // namespace tilewright::sparse
