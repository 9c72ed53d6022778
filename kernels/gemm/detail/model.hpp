// A model of the time that a tiled GEMM kernel takes, by which a configuration is chosen for a
// shape that nobody tuned.
//
// Blocks run in waves, so the busiest SM decides. It is limited by its throughput, or with few
// blocks by their latency. The memory is limited by the traffic that the L2 cannot absorb. The
// number of SMs, their clock, the L2's size and the peak rates are the device's own.
#pragma once

#include "device/device_info.hpp"
#include "kernels/gemm/detail/params.cuh"

namespace tilewright {

/// What a kernel spends, in SM cycles. These are fitted to timings, once for each kernel.
struct CycleCosts {
  double arithmetic;       ///< For each cycle that its units would need at their peak.
  double few_warps;        ///< With this many warps on an SM, the main loop takes twice as long.
  double ragged;           ///< The extra share of arithmetic in a tile that overhangs C.
  double load_byte;        ///< From the L2 into shared memory.
  double unaligned_byte;   ///< Added to that where rows are not 16-byte aligned.
  double stage;            ///< The barrier and the bookkeeping.
  double store_byte;       ///< Of the epilogue.
  double unaligned_store;  ///< Added to that where C's rows are not 16-byte aligned.
  double sum;              ///< For each accumulator that passes through shared memory.
  double block_latency;
  double stage_latency;
  double reduction;       ///< The launch of a split-K reduction.
  double reduction_byte;  ///< Of partial sums.
  double row_bytes;       ///< Not cycles: the memory's loss, in bytes, for each row of a stage.
};

enum class Units { fma, half_tensor_cores, double_tensor_cores };

/// One configuration of a kernel, as the model sees it.
struct TiledKernel {
  const CycleCosts& costs;
  Units units;
  int element_bytes;
  Index tile_m;
  Index tile_n;
  Index depth;  ///< Values of k in a stage.
  Index step;   ///< The arithmetic rounds k up to this.
  Index threads;
  Index most_resident;  ///< Blocks whose registers fit an SM.
  std::size_t shared_bytes = 0;
  Index slices = 1;
  bool moves_tiles_inside = false;  ///< Then a tile is ragged only if C is smaller than it.
};

/// The time of two activities that overlap: the larger, and somewhat more where they are close.
double overlapped(double first, double second);

/// For one launch, and its reduction if `block_depth`, the values of k for each block, is not 0.
double tiled_seconds(const TiledKernel& kernel, const GemmParams& params, Index block_depth,
                     const DeviceInfo& device);

/// For a launch that reads that many bytes in long runs, and does little else.
double read_seconds(double bytes, const DeviceInfo& device);

/// For a launch that only reads and writes that many bytes.
double copy_seconds(double bytes, const DeviceInfo& device);

}  // namespace tilewright
