#include "kernels/map/detail/plan.hpp"

#include "io/quantities.hpp"

namespace tilewright {

SlabPlan map_plan(const Budget& budget) {
  constexpr Index rounding = 2 * 256;  // Bytes that aligning the two slots may take.
  const Index pair_bytes = budget.arguments[0].cols + budget.arguments[1].cols;
  Index run = (budget.chunk * Index{kib} - rounding) / pair_bytes;
  if (run > 256) run -= run % 256;  // So that each copy starts as aligned as the arrays do.
  return {budget,
          {.cuts = {SlabCut{1}, SlabCut{1}},
           .blocks_per_slab = run,
           .slab_name = "runs",
           .block_name = "elements"}};
}

}  // namespace tilewright
