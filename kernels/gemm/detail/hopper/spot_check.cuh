// The spot check before `split`. The sizes of the values do not show every input on which strict
// arithmetic does better. It is nearly exact where terms cancel as they are added, as with
// differences or alternating signs, and where its roundings happen to suit the data, as with many
// constants. So some small parts of the GEMM are computed in split arithmetic, in strict
// arithmetic and in f64, and the errors are compared.
//
// A part is 16 rows by 8 columns, over eight batches of k. cuBLAS adds up longer runs of terms than
// that, and so errs more than the strict arithmetic here.
//
// One warp would take longer over a part than the whole pass that is to hide it. So a block's warps
// take consecutive pieces of k at once. Each starts from the sum of the terms before its
// own, which gives its roundings the right size, and keeps only the errors that it adds itself.
#pragma once

#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/hopper/spot_step.cuh"

/// A warp's piece of k is one long batch, or two short ones.
constexpr int piece_steps = 4;
constexpr int piece_depth = piece_steps * SpotStep::depth;
constexpr int spot_warps = tilewright::patches_per_block;

/// Reads a lane's values of one line, scaled. The line has `left` more, and then counts as zeros.
__device__ __forceinline__ void read_line(SpotStep (&steps)[piece_steps],
                                          float (SpotStep::*line)[4], const float* first,
                                          Index stride, int left, unsigned largest) {
#pragma unroll
  for (int i = 0; i < 4 * piece_steps; ++i) {
    const int at = i / 4 * SpotStep::depth + i % 4;
    (steps[i / 4].*line)[i % 4] = (at < left ? __ldg(first + at * stride) : 0) * scale_of(largest);
  }
}

/// Reads the piece that starts at `k`, of the rows from `top` and the columns from `left`. Past an
/// edge of C, the last line repeats.
__device__ __forceinline__ void read_piece(SpotStep (&steps)[piece_steps], const GemmParams& params,
                                           Index top, Index left, Index k) {
  const tilewright::SplitScratch scratch(params);
  const auto a = view<const float, A_COLUMN_MAJOR>(params.a);
  const auto b = view<const float, B_COLUMN_MAJOR>(params.b);
  const auto inside = [](Index line, Index count) { return line < count ? line : count - 1; };
  const Index upper = inside(top + quad(), a.rows);
  const Index lower = inside(top + quad() + 8, a.rows);
  const Index col = inside(left + quad(), b.cols);
  const Index own = k + 4 * lane_in_quad();
  const auto rest = int(a.cols - own);
  const Index a_stride = A_COLUMN_MAJOR ? a.stride : 1;
  const Index b_stride = B_COLUMN_MAJOR ? 1 : b.stride;
  read_line(steps, &SpotStep::upper, &a(upper, own), a_stride, rest, scratch.a.largest[upper]);
  read_line(steps, &SpotStep::lower, &a(lower, own), a_stride, rest, scratch.a.largest[lower]);
  read_line(steps, &SpotStep::column, &b(own, col), b_stride, rest, scratch.b.largest[col]);
}

/// Adds the values of the block's warps to `all`, in order. `earlier` is what that held just before
/// this warp's turn.
template <class T>
__device__ __forceinline__ void add_over_warps(const T (&own)[4], float (&earlier)[4],
                                               float (&all)[4]) {
  auto& table = shared_memory<float[spot_warps][4][warp_size]>();
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
#pragma unroll
  for (int i = 0; i < 4; ++i) table[warp][i][lane] = float(own[i]);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 4 * spot_warps; ++i) {
    if (i / 4 == warp) earlier[i % 4] = all[i % 4];
    all[i % 4] += table[i / 4][i % 4][lane];
  }
  __syncthreads();
}

/// A part's squared errors in split arithmetic, less those in strict. Tensor cores truncate, so
/// some of their error is a bias, which is in proportion to the result. That counts twice, because
/// it adds up along k, where other errors partly cancel.
__device__ __forceinline__ float excess_error(const float (&results)[4], const float (&split)[4],
                                              const float (&strict)[4]) {
  float excess = 0;
  float along_result = 0;
  float squared_result = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    excess += split[i] * split[i] - strict[i] * strict[i];
    along_result += split[i] * results[i];
    squared_result += results[i] * results[i];
  }
  for (int distance = 1; distance < warp_size; distance *= 2) {
    excess += __shfl_xor_sync(0xffffffff, excess, distance);
    along_result += __shfl_xor_sync(0xffffffff, along_result, distance);
    squared_result += __shfl_xor_sync(0xffffffff, squared_result, distance);
  }
  return squared_result == 0 ? excess : excess + along_result / squared_result * along_result;
}

/// A block checks one part, and adds its excess to the total in scratch.
__device__ __forceinline__ void spot_check(const GemmParams& params) {
  if (params.c.rows == 0 || params.c.cols == 0) return;
  // The parts are spread evenly over the rows, the columns and k, in three different orders.
  const auto start = [](int order, Index length, int unit) {
    constexpr int parts = tilewright::spot_check_blocks;
    return (length + unit - 1) / unit * (blockIdx.x * order % parts) / parts * unit;
  };
  const bool long_batches = tilewright::has_long_batches(params);
  const int rounds = long_batches ? 2 : 1;
  const Index top = start(27, params.c.rows, 16);
  const Index left = start(37, params.c.cols, 8);
  Index k = start(1, params.a.cols, rounds * spot_warps * piece_depth) +
            threadIdx.x / warp_size * piece_depth;
  wait_for_previous_kernel();

  float results[4] = {};
  float split_errors[4] = {};
  float strict_errors[4] = {};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round, k += spot_warps * piece_depth) {
    SpotStep steps[piece_steps];
    read_piece(steps, params, top, left, k);
    double exact[4] = {};
#pragma unroll
    for (const SpotStep& step : steps) step.add_exactly(exact);
    float before[4];
    add_over_warps(exact, before, results);

    float strict[4] = {before[0], before[1], before[2], before[3]};
    float split[4] = {before[0], before[1], before[2], before[3]};
#pragma unroll
    for (const SpotStep& step : steps) step.add_strictly(strict);
    if (long_batches) {
      add_split<4>(split, steps);
    } else {
      add_split<2>(split, steps);
      add_split<2>(split, steps + 2);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      strict_errors[i] += float(strict[i] - (before[i] + exact[i]));
      split_errors[i] += float(split[i] - (before[i] + exact[i]));
    }
  }

  float unused[4];
  float split[4] = {};
  float strict[4] = {};
  add_over_warps(split_errors, unused, split);
  add_over_warps(strict_errors, unused, strict);
  const float excess = excess_error(results, split, strict);
  // The total is an integer, so that the order of the atomic additions cannot change which path
  // runs. Scaled sums err by under 2^23, so it cannot overflow.
  if (threadIdx.x != 0) return;
  atomicAdd(reinterpret_cast<unsigned long long*>(tilewright::SplitScratch(params).excess_error),
            static_cast<unsigned long long>(__float2ll_ru(excess)));
}
