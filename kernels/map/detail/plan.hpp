#pragma once

#include "runtime/streaming/slab_plan.hpp"

namespace tilewright {

/// `map` is the simplest case of a plan of slabs: one input and one output, with an element of each
/// to a block, and no halo. A stream's chunk holds its window of both.
SlabPlan map_plan(const Budget& budget);

}  // namespace tilewright
