// The one argument of the kernels that load with the Tensor Memory Accelerator. Host and device
// code both read this file.
#pragma once

#include "kernels/gemm/detail/hopper/schedule.cuh"
#include "kernels/gemm/detail/params.cuh"

namespace tilewright {

/// The driver's CUtensorMap, a TMA descriptor: a matrix's address, its shape and its box size.
struct alignas(128) TensorMap {
  unsigned char opaque[128];
};

/// TMA loads boxes of 64 x 64 elements of 16 bits, and stores boxes of one warp's 16 rows.
constexpr int box_rows = 64;
constexpr int box_cols = 64;
constexpr int box_row_bytes = 2 * box_cols;
constexpr int warp_rows = 16;

/// The shared memory left for pipeline stages and the epilogue, after the mbarriers and alignment.
constexpr int max_pipeline_bytes = 225 * 1024;

/// In split-K, this many blocks' partial sums are added at each level of a tree.
constexpr int reduction_fan_in = 4;
/// A warp's partial sums are followed by a flag, which has a cache line to itself.
constexpr int flag_bytes = 128;

struct TmaParams {
  TensorMap a;
  TensorMap b;
  TensorMap c;  ///< Only with `stores_by_tma`.
  Schedule schedule;
  /// Whether no later wave reads the operand, so that its loads can be marked evict-first.
  bool streams_a = false;
  bool streams_b = false;
  bool stores_by_tma = false;
  GemmParams params;
  void* partial_sums = nullptr;  ///< For split-K.
  /// The value of a flag that is set. Each launch has a random one, so scratch needs no clearing.
  unsigned long long ready = 0;
};

}  // namespace tilewright
