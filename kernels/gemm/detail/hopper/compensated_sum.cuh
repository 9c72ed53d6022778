// A warp's running totals in `split`. A plain float would be rounded at every group of batches, and
// so lose to cuBLAS on whole numbers, whose sums over a part of k are exact.
//
// Each is kept as two floats. The coarse one is a multiple of a fixed power of two, so large that
// any total is under 2^24 of them. Adding coarse parts is therefore exact, also between the slices
// of split-K. The fine one holds the rest, and takes the batches.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/hopper/split_rule.cuh"

class CompensatedSum {
 public:
  /// All coarse parts, and then all fine ones. Two such sums are added element by element.
  Accumulator<2 * TILE_N> parts = {};

  /// Scaled products are under 2^30, so a sum of k of them is under 2^(30 + log2 k).
  __device__ explicit CompensatedSum(int k) {
    const int bound = 2 * (tilewright::scaled_exponent + 1) + 32 - __clz(k - 1);
    shifter_ =
        3 * __int_as_float((tilewright::float_bias + bound) << tilewright::float_fraction_bits);
  }

  __device__ __forceinline__ void add(const Accumulator<TILE_N>& batch) {
#pragma unroll
    for (int i = 0; i < count; ++i) fine(i) += batch.at[i / 4][i % 4];
  }

  /// Adding three times the bound, and taking it away again, rounds a value to a coarse one. What
  /// that leaves out is exact, and stays behind.
  __device__ __forceinline__ void carry() {
#pragma unroll
    for (int i = 0; i < count; ++i) {
      const float carried = (fine(i) + shifter_) - shifter_;
      coarse(i) += carried;
      fine(i) -= carried;
    }
  }

  __device__ __forceinline__ Accumulator<TILE_N> rounded() {
    Accumulator<TILE_N> total;
#pragma unroll
    for (int i = 0; i < count; ++i) total.at[i / 4][i % 4] = coarse(i) + fine(i);
    return total;
  }

 private:
  static constexpr int count = TILE_N / 2;  ///< Of each lane.

  __device__ float& coarse(int i) { return parts.at[i / 4][i % 4]; }
  __device__ float& fine(int i) { return coarse(count + i); }

  float shifter_;
};
