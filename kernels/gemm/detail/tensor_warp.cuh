// A warp's 64 x Cols tile of C on tensor cores, for a MultistagePipeline.
#pragma once

#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/multistage_pipeline.cuh"
#include "kernels/gemm/detail/warp_mma.cuh"

/// A lane holds four words of a fragment. This says which half of the 16 rows of A or columns of B,
/// and which half of the step of k, a word is from. A's four make one mma operand, and B's make
/// two.
struct Halves {
  int across;
  int k;

  __device__ Halves(bool of_a, int word)
      : across(of_a ? word % 2 : word / 2), k(of_a ? word / 2 : word % 2) {}
};

/// `Reader::read(words, tile, of_a, across, k)` loads those four words, which span `Reader::depth`
/// values of k. The accumulators have the type `Reader::Sum`.
template <int Cols, class Reader>
class TensorWarp {
 public:
  static constexpr int rows = 64;
  static constexpr int depth = Reader::depth;
  static constexpr int threads = TILE_M / rows * (TILE_N / Cols) * warp_size;

  struct Fragments {
    typename Reader::Word a[rows / 16][4];
    typename Reader::Word b[Cols / 16][4];
  };

  template <class Stage>
  __device__ __forceinline__ Fragments read(Stage& stage, int k) const {
    Fragments fragments;
#pragma unroll
    for (int i = 0; i < rows / 16; ++i)
      Reader::read(fragments.a[i], stage.a, true, row_ + 16 * i, k);
#pragma unroll
    for (int j = 0; j < Cols / 16; ++j)
      Reader::read(fragments.b[j], stage.b, false, col_ + 16 * j, k);
    return fragments;
  }

  __device__ __forceinline__ void multiply(const Fragments& fragments) {
#pragma unroll
    for (int i = 0; i < rows / 16; ++i) {
#pragma unroll
      for (int j = 0; j < Cols / 8; ++j) {
        const auto& both = fragments.b[j / 2];
        mma_sync(acc_[i].at[j], fragments.a[i], {both[j % 2 * 2], both[j % 2 * 2 + 1]});
      }
    }
  }

  __device__ __forceinline__ void write(const GemmParams& params, const WorkTile& work) const {
#pragma unroll
    for (int i = 0; i < rows / 16; ++i) {
      const int row = row_ + 16 * i;
      if constexpr (sizeof(typename Reader::Sum) > sizeof(Real)) {
        acc_[i].write(params, {work.corner, 2 * work.slice}, row, col_);
        if (params.writes_sums)
          acc_[i].remainders().write(params, {work.corner, 2 * work.slice + 1}, row, col_);
      } else {
        acc_[i].write(params, work, row, col_);
      }
    }
  }

 private:
  int row_ = threadIdx.x / warp_size / (TILE_N / Cols) * rows;
  int col_ = threadIdx.x / warp_size % (TILE_N / Cols) * Cols;
  Accumulator<Cols, typename Reader::Sum> acc_[rows / 16] = {};
};
