// The main loop and the epilogue of the sliced-K kernels.
//
// On a small problem most of the time is latency, and fetching instructions from a cold cache is a
// large part of it. So the code that a short k runs through stays rolled.
#pragma once

#include "kernels/gemm/detail/dependent_launch.cuh"
#include "kernels/gemm/detail/sliced/operand.cuh"
#include "kernels/gemm/detail/tile_scheduler.cuh"

/// One slice's sums for the whole tile. They take the place of the stages when those are used up.
template <class Sum>
struct SliceSums {
  alignas(16) Sum at[TILE_M][layout.sums_row_length()];
};

/// Adds the slices' sums in a fixed order, and stores `rows` by `cols` of them, Width at a time.
/// Adjacent threads take adjacent elements, so the stores are coalesced at any alignment.
/// Remainders go `to_remainders` elements further on, unless that is 0.
template <int Width, class Sum, class T>
__device__ __forceinline__ void store_sums(T* corner, Index stride, int rows, int cols, Real alpha,
                                           Real beta, Index to_remainders) {
  constexpr int side = TILE_N / Width;
  const int col = threadIdx.x % side * Width;
  if (col >= cols) return;
  auto& slices = shared_memory<SliceSums<Sum>[layout.slices()]>();
  T* to = corner + threadIdx.x / side * stride + col;
  // A large tile takes many iterations, and several of them are kept in flight.
  constexpr int in_flight = layout.slices() <= 2 && TILE_M * TILE_N >= 2048 ? 4 : 1;
#pragma unroll in_flight
  for (int row = threadIdx.x / side; row < rows;
       row += layout.threads / side, to += layout.threads / side * stride) {
    using Sums = AlignedArray<Sum, Width>;
    Sums total = reinterpret_cast<const Sums&>(slices[0].at[row][col]);
#pragma unroll 8
    for (int slice = 1; slice < layout.slices(); ++slice) {
      const Sums more = reinterpret_cast<const Sums&>(slices[slice].at[row][col]);
#pragma unroll
      for (int i = 0; i < Width; ++i) total.at[i] += more.at[i];
    }
    // With a beta of 0, C is not read, because it may hold NaN.
    auto& stored = *reinterpret_cast<AlignedArray<T, Width>*>(to);
    AlignedArray<T, Width> result = {};
    if (beta != 0) result = stored;
#pragma unroll
    for (int i = 0; i < Width; ++i)
      result.at[i] = alpha * Real(total.at[i]) + beta * Real(result.at[i]);
    stored = result;
    if constexpr (sizeof(Sum) > sizeof(Real)) {
      if (to_remainders == 0) continue;
#pragma unroll
      for (int i = 0; i < Width; ++i) result.at[i] = remainder_of(total.at[i]);
      reinterpret_cast<AlignedArray<T, Width>&>(to[to_remainders]) = result;
    }
  }
}

/// Calls `store_sums` with the widest vectors that the tile's alignment and its right edge allow.
template <class Sum, int Width = at_most(TILE_N, 16 / sizeof(Sum)), class T>
__device__ __forceinline__ void store_tile(T* corner, Index stride, int rows, int cols, Real alpha,
                                           Real beta, Index to_remainders = 0) {
  if constexpr (Width > 1) {
    if (tilewright::bytes_past(corner, Width * sizeof(T)) != 0 || (stride | cols) % Width != 0)
      return store_tile<Sum, Width / 2>(corner, stride, rows, cols, alpha, beta, to_remainders);
  }
  store_sums<Width, Sum>(corner, stride, rows, cols, alpha, beta, to_remainders);
}

/// Slices take the steps of a stage in turn. Where a step is short, a whole stage is unrolled, so
/// that the reads of one step overlap the arithmetic of another.
template <class Part>
__device__ __forceinline__ void multiply_stage(Part& part, SlicedStage& stage, int slice,
                                               int unmultiplied) {
  constexpr int turn = layout.slices() * layout.step();
  constexpr bool short_steps = layout.tensor_cores || layout.part_m * layout.part_n <= 32;
  if (short_steps && layout.depth > turn && unmultiplied > layout.depth) {
#pragma unroll
    for (int k = 0; k < layout.depth; k += turn) part.multiply(stage, k + slice * layout.step());
    return;
  }
#pragma unroll 1
  for (int k = slice * layout.step(); k < at_most(layout.depth, unmultiplied); k += turn)
    part.multiply(stage, k);
}

/// `Part::multiply(stage, k)` adds one step of k to a thread's or a warp's accumulators, and
/// `Part::store(sums)` puts them into shared memory.
template <class Part>
__device__ __forceinline__ void multiply_sliced(const GemmParams& params) {
  using Sum = typename Part::Sum;
  const bool partial = LAUNCHES == 2 && params.writes_sums;
  if (partial) allow_dependent_launch();
  const WorkTile work = TileScheduler<TILE_M, TILE_N>(params)[blockIdx.x];
  OperandA a(params.a, work.corner.row, params.c.rows, work.first_k, params.c.cols);
  OperandB b(params.b, work.corner.col, params.c.cols, work.first_k, params.c.rows);
  Part part(a, b);
  const int slice = threadIdx.x / layout.slice_threads();
  auto& stages = shared_memory<SlicedStage[layout.stages]>();

  // The copies run all stages but one ahead of the arithmetic, so the first iterations only copy.
  constexpr int lead = (layout.stages - 1) * layout.depth;
  const int depth = int(work.end_k - work.first_k);
  int free_stage = 0;
#pragma unroll 1
  for (int k = -lead; k < depth; k += layout.depth) {
    if (k >= 0) {
      cp_async_wait<layout.stages - 2>();
      __syncthreads();
    }
    if (k + lead < depth) {
      a.fetch(stages[free_stage].a, depth - k - lead);
      b.fetch(stages[free_stage].b, depth - k - lead);
    }
    cp_async_commit();
    // The next stage to be refilled is the one that is multiplied now.
    free_stage = free_stage + 1 == layout.stages ? 0 : free_stage + 1;
    if (k < 0) continue;
    multiply_stage(part, stages[free_stage], slice, depth - k);
  }

  __syncthreads();
  part.store(shared_memory<SliceSums<Sum>[layout.slices()]>()[slice]);
  __syncthreads();
  const auto [row, col] = work.corner;
  const int rows = at_most(TILE_M, params.c.rows - row);
  const int cols = at_most(TILE_N, params.c.cols - col);
  if (partial) {
    constexpr int pieces = layout.pieces_per_sum();
    store_tile<Sum>(&view<Real>(params.sums)(pieces * work.slice * params.c.rows + row, col),
                    params.sums.stride, rows, cols, 1, 0, params.c.rows * params.sums.stride);
  } else {
    store_tile<Sum>(&view<Element>(params.c)(row, col), params.c.stride, rows, cols,
                    Real(params.alpha), Real(params.beta));
  }
}
