// The spot check before `split`. The sizes of the values do not show every input on which strict
// arithmetic does better. It is nearly exact where terms cancel as they are added, as with
// differences or alternating signs, and where its roundings happen to suit the data, as with many
// constants. So some small parts of the GEMM are computed in split arithmetic, in strict
// arithmetic and in f64, and the errors are compared.
//
// A part is one warp's 16 rows by 8 columns, over one group of batches. cuBLAS adds up longer runs
// of terms than that, and so errs more than the strict arithmetic here.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/hopper/head_and_tail.cuh"
#include "kernels/gemm/detail/warp_mma.cuh"

/// One step of 16 values of k, scaled. A quad holds two rows of A and a column of B, as mma.sync
/// wants them, and each of its lanes holds four consecutive values of k. The order of k within a
/// step does not matter to a tensor core.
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

  /// One term after another. The sums lie as in accumulator.cuh.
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

/// Reads a lane's values of one line, step by step.
struct LineReader {
  const float* next;
  Index stride;
  float scale;

  /// The line has `left` more values, and counts as zeros after them.
  __device__ __forceinline__ void read(float (&values)[4], int left) {
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = i < left ? scale * __ldg(next + i * stride) : 0;
    next += SpotStep::depth * stride;
  }
};

/// A step as FP16 fragments.
struct SpotPieces {
  unsigned a_heads[4];
  unsigned a_tails[4];
  unsigned b_heads[2];
  unsigned b_tails[2];

  __device__ __forceinline__ void split(const SpotStep& step) {
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      split_pair(step.upper[i], step.upper[i + 1], a_heads[i], a_tails[i]);
      split_pair(step.lower[i], step.lower[i + 1], a_heads[i + 1], a_tails[i + 1]);
      split_pair(step.column[i], step.column[i + 1], b_heads[i / 2], b_tails[i / 2]);
    }
  }
};

/// A lane's four elements of a part, in each arithmetic.
struct SpotSums {
  double exact[4] = {};
  float strict[4] = {};
  float split[4] = {};

  /// The tensor cores get the products in the same order as in split.cuh.
  template <int Steps>
  __device__ __forceinline__ void add_batch(const SpotStep (&steps)[Steps]) {
    SpotPieces pieces[Steps];
    float batch[4] = {};
#pragma unroll
    for (int i = 0; i < Steps; ++i) {
      steps[i].add_exactly(exact);
      steps[i].add_strictly(strict);
      pieces[i].split(steps[i]);
      mma_sync(batch, pieces[i].a_tails, pieces[i].b_heads);
      mma_sync(batch, pieces[i].a_heads, pieces[i].b_tails);
    }
#pragma unroll
    for (int i = 0; i < Steps; ++i) mma_sync(batch, pieces[i].a_heads, pieces[i].b_heads);
#pragma unroll
    for (int i = 0; i < 4; ++i) split[i] += batch[i];
  }

  /// The part's squared errors in split arithmetic, less those in strict. Tensor cores truncate, so
  /// some of their error is a bias, which is in proportion to the result. That counts twice,
  /// because it adds up along k, where other errors partly cancel.
  __device__ __forceinline__ float excess_error() const {
    float excess = 0;
    float along_result = 0;
    float squared_result = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto split_error = float(split[i] - exact[i]);
      const auto strict_error = float(strict[i] - exact[i]);
      excess += split_error * split_error - strict_error * strict_error;
      along_result += split_error * split[i];
      squared_result += split[i] * split[i];
    }
    for (int distance = 1; distance < warp_size; distance *= 2) {
      excess += __shfl_xor_sync(0xffffffff, excess, distance);
      along_result += __shfl_xor_sync(0xffffffff, along_result, distance);
      squared_result += __shfl_xor_sync(0xffffffff, squared_result, distance);
    }
    return squared_result == 0 ? excess : excess + along_result / squared_result * along_result;
  }
};

template <int BatchSteps>
__device__ __forceinline__ float excess_error_of_part(const GemmParams& params, int part) {
  // The parts are spread evenly over the rows, the columns and k, in three different orders.
  constexpr int parts = tilewright::spot_check_blocks * tilewright::patches_per_block;
  constexpr int batch_depth = BatchSteps * SpotStep::depth;
  const auto start = [&](int order, Index length, int unit) {
    return (length + unit - 1) / unit * (part * order % parts) / parts * unit;
  };
  const auto inside = [](Index line, Index count) { return line < count ? line : count - 1; };
  const Index top = start(27, params.c.rows, 16) + quad();
  const Index upper = inside(top, params.c.rows);
  const Index lower = inside(top + 8, params.c.rows);
  const Index col = inside(start(37, params.c.cols, 8) + quad(), params.c.cols);
  const Index k =
      start(1, params.a.cols, tilewright::batches_per_group * batch_depth) + 4 * lane_in_quad();

  wait_for_previous_kernel();
  const tilewright::SplitScratch scratch(params);
  const auto a = view<const float, A_COLUMN_MAJOR>(params.a);
  const auto b = view<const float, B_COLUMN_MAJOR>(params.b);
  LineReader of_upper = {&a(upper, k), A_COLUMN_MAJOR ? a.stride : 1,
                         scale_of(scratch.a.largest[upper])};
  LineReader of_lower = {&a(lower, k), of_upper.stride, scale_of(scratch.a.largest[lower])};
  LineReader of_column = {&b(k, col), B_COLUMN_MAJOR ? 1 : b.stride,
                          scale_of(scratch.b.largest[col])};
  int left = int(params.a.cols - k);

  SpotSums sums;
#pragma unroll 1
  for (int batch = 0; batch < tilewright::batches_per_group; ++batch) {
    SpotStep steps[BatchSteps];
#pragma unroll
    for (SpotStep& step : steps) {
      of_upper.read(step.upper, left);
      of_lower.read(step.lower, left);
      of_column.read(step.column, left);
      left -= SpotStep::depth;
    }
    sums.add_batch(steps);
  }
  return sums.excess_error();
}

/// Each warp checks one part. The total is an integer, so that the order of the atomic additions
/// cannot change which path runs. Scaled sums err by under 2^23, so it cannot overflow.
__device__ __forceinline__ void spot_check(const GemmParams& params) {
  const int part = (blockIdx.x * blockDim.x + threadIdx.x) / warp_size;
  const float excess = tilewright::has_long_batches(params) ? excess_error_of_part<4>(params, part)
                                                            : excess_error_of_part<2>(params, part);
  if (threadIdx.x % warp_size != 0) return;
  atomicAdd(reinterpret_cast<unsigned long long*>(tilewright::SplitScratch(params).excess_error),
            static_cast<unsigned long long>(__float2ll_ru(excess)));
}
