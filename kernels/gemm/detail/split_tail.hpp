// Split-K for the last wave only, which has the effect of stream-K with an unchanged kernel.
//
// Tiles run in waves of one for each SM, and the last wave takes as long as any other, however few
// tiles it has. So C is cut in two. The head fills whole waves, and runs as usual. The tail is a
// small C, which split-K spreads over all SMs.
#pragma once

#include "kernels/gemm/detail/split_k.hpp"

namespace tilewright {

struct HeadAndTail {
  GemmParams head;  ///< Its C is empty where cutting does not pay.
  GemmParams tail;
};

/// Whether C is large enough to fill a wave of a large GPU, and k deep enough to be cut.
bool may_have_tail(const GemmParams& params);

std::size_t split_tail_scratch_bytes(const Tiling& tiling, const GemmParams& params,
                                     int element_bytes);

/// The fastest cut between rows or between columns of tiles.
HeadAndTail cut_tail(const Tiling& tiling, const GemmParams& params, int element_bytes,
                     int processors);

Launch with_split_tail(const Assembly& assembly, const Tiling& tiling, const Launch& multiply);

}  // namespace tilewright
