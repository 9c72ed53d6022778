// Level-scheduled substitution on X in global memory. Each row gathers its own terms, so no atomics
// are needed, and the result is deterministic.
#pragma once

#include "kernels/detail/prelude.cuh"
#include "kernels/solve/detail/table.cuh"

using tilewright::sparse::SolveParams;

/// A block takes `Width` vectors, and `Lanes` threads share a row. A barrier only synchronizes one
/// block, so a launch has either one block for those vectors, or only one level.
template <int Width, int Lanes>
__device__ void solve_by_levels(const SolveParams& params) {
  using namespace tilewright::sparse;
  constexpr int rows_at_once = THREADS / (Width * Lanes);
  const auto groups = static_cast<unsigned>((params.x.cols + Width - 1) / Width);
  const Index parts = gridDim.x / groups;
  const Index part = blockIdx.x / groups;
  const Index vector = Index{blockIdx.x % groups} * Width + threadIdx.x % Width;
  const int lane = threadIdx.x / Width % Lanes;

  const Vectors x(params.x);
  const LevelTerms terms(params);
  const auto* const rows = body_of<RowTerms>(params, params.part.rows_offset);
  const auto* const starts = body_of<int>(params, params.part.levels_offset);

  for (Index level = params.part.first_level; level < params.part.end_level; ++level) {
    const int end = starts[level + 1];
    for (Index first = starts[level] + part * rows_at_once; first < end;
         first += parts * rows_at_once) {
      const Index own = first + threadIdx.x / (Width * Lanes);
      const bool active = own < end && vector < params.x.cols;
      const RowTerms row = active ? rows[own] : RowTerms{};
      double sum = active && lane == 0 ? x(row.target, vector) : 0;
#pragma unroll 4
      for (int i = row.first + lane; i < row.end; i += Lanes)
        sum += terms.weights[i] * x(terms.sources[i], vector);
      // A butterfly reduction adds up the partial sums of the lanes that share the row.
      for (int distance = Width; distance < Width * Lanes; distance *= 2)
        sum += __shfl_xor_sync(~0U, sum, distance);
      if (active && lane == 0) x(row.target, vector) = sum;
    }
    __syncthreads();
  }
}
