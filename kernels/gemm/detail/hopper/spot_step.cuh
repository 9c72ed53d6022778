// The three kinds of arithmetic that spot_check.cuh compares, on a warp's 16 rows by 8 columns.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/hopper/head_and_tail.cuh"
#include "kernels/gemm/detail/warp_mma.cuh"

/// One step of 16 values of k. A quad holds two rows of A and a column of B, as mma.sync wants
/// them, and each of its lanes holds four consecutive values of k. The order of k within a step
/// does not matter to a tensor core. Sums lie as in accumulator.cuh.
struct SpotStep {
  static constexpr int depth = 16;

  float upper[4];
  float lower[4];
  float column[4];

  __device__ __forceinline__ void add_exactly(double (&sums)[4]) const {
#pragma unroll
    for (int i = 0; i < 4; i += 2)
      mma_sync(sums, {upper[i], lower[i], upper[i + 1], lower[i + 1]}, {column[i], column[i + 1]});
  }

  __device__ __forceinline__ void add_strictly(float (&sums)[4]) const {
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const auto from_quad = [&](const float(&line)[4], int number) {
        return __shfl_sync(0xffffffff, line[k % 4], 4 * number + k / 4);
      };
      const float a[2] = {from_quad(upper, quad()), from_quad(lower, quad())};
      const float b[2] = {from_quad(column, 2 * lane_in_quad()),
                          from_quad(column, 2 * lane_in_quad() + 1)};
#pragma unroll
      for (int i = 0; i < 4; ++i) sums[i] = __fmaf_rn(a[i / 2], b[i % 2], sums[i]);
    }
  }
};

/// Adds one batch, whose products reach the tensor cores in the same order as in split.cuh.
template <int Steps>
__device__ __forceinline__ void add_split(float (&sums)[4], const SpotStep* steps) {
  unsigned a_heads[Steps][4];
  unsigned b_heads[Steps][2];
  float batch[4] = {};
#pragma unroll
  for (int s = 0; s < Steps; ++s) {
    unsigned a_tails[4];
    unsigned b_tails[2];
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      split_pair(steps[s].upper[i], steps[s].upper[i + 1], a_heads[s][i], a_tails[i]);
      split_pair(steps[s].lower[i], steps[s].lower[i + 1], a_heads[s][i + 1], a_tails[i + 1]);
      split_pair(steps[s].column[i], steps[s].column[i + 1], b_heads[s][i / 2], b_tails[i / 2]);
    }
    mma_sync(batch, a_tails, b_heads[s]);
    mma_sync(batch, a_heads[s], b_tails);
  }
#pragma unroll
  for (int s = 0; s < Steps; ++s) mma_sync(batch, a_heads[s], b_heads[s]);
#pragma unroll
  for (int i = 0; i < 4; ++i) sums[i] += batch[i];
}
