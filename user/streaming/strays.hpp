#pragma once

#include "user/streaming/slab_code.hpp"
#include "user/streaming/slab_table.hpp"

namespace tilewright {

/// Says which array a slab touched outside its window, and what to change. `step` is the number of
/// blocks in a slab.
std::optional<std::string> explain_strays(const Strays& strays, const SlabCode& code,
                                          const SlabPlan& plan, Index step);

/// The same for a write-only array that a slab did not write whole, or read too soon.
std::optional<std::string> explain_gaps(const Strays& strays, const SlabCode& code);

}  // namespace tilewright
