// A model of the time that a persistent kernel takes, wave by wave. It chooses the tile for a shape
// that was not tuned, and how far to split k in the last wave.
#pragma once

#include <algorithm>
#include <limits>

#include "kernels/gemm/detail/hopper/schedule.cuh"
#include "kernels/gemm/detail/params.cuh"
#include "runtime/core/space.hpp"

namespace tilewright {

struct WaveShape {
  Index rows;
  Index cols;
  Index cluster;
  bool splits_operands;  ///< Each step takes three MMAs, as in `split`.

  static WaveShape of(const Config& config) {
    return {config["tile_m"], config["tile_n"], config["cluster"], config.variant == "split"};
  }
};

struct WavePlan {
  Index slice_depth = 0;  ///< For split-K in the last wave, or 0.
  std::size_t scratch_bytes = 0;
  double microseconds = 0;  ///< Of the GEMM kernel alone, with its launch.
};

/// The SMs that a persistent kernel runs on. Clusters take them in pairs.
inline Index usable_processors(int processors) { return std::max(1, processors / 2) * 2; }

/// The fastest plan whose partial sums fit in `room` bytes.
WavePlan plan_waves(const WaveShape& shape, const GemmParams& params, int processors,
                    Index room = std::numeric_limits<Index>::max());

/// For the `slice_depth` of `params`, which applies only to the last wave.
Schedule schedule_of(const WaveShape& shape, const GemmParams& params, int processors);

/// The scratch that is worth asking for, which must not depend on the device.
std::size_t partial_sums_bytes(const WaveShape& shape, const GemmParams& params);

}  // namespace tilewright
