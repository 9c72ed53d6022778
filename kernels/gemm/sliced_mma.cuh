// `sliced` on tensor cores: for bf16 and f16, for f64, and for f32split, whose floats are widened
// to doubles as they are read.
//
// Here a slice is made of whole warps. An instruction takes 16 rows, however few C has, but tensor
// cores are so fast that memory still sets the pace. Unlike `mma` and `wgmma`, it streams 16-bit
// operands at any alignment, with no copy of them.
#define TENSOR_CORES true
#include "kernels/gemm/detail/accumulator.cuh"
#include "kernels/gemm/detail/sliced/block.cuh"
#include "kernels/gemm/detail/warp_mma.cuh"

#if ELEMENT_BYTES == 2
using Word = unsigned;
using Total = float;
#else
using Word = double;
using Total = double;
#endif

/// Reads Count rows of A, or columns of B, as fragments of 16. A lane holds four words of each: one
/// from each half of the 16, for each half of the step of k.
template <class Operand, int Count, bool OfA>
class FragmentReader {
 public:
  __device__ FragmentReader(const Operand& operand, int first)
      : first_(first),
        aligned_(operand.is_aligned()),
        shifts_{operand.shift(Operand::k_major ? quad() : 2 * lane_in_quad()),
                operand.shift(Operand::k_major ? quad() : 2 * lane_in_quad() + 1)} {}

  __device__ __forceinline__ void read(Word (&words)[Count / 16][4], typename Operand::Tile& tile,
                                       int k) const {
#if ELEMENT_BYTES == 2
    if (aligned_) {
      const int word = threadIdx.x % warp_size / 8;
      const int row = threadIdx.x % 8;
#pragma unroll
      for (int i = 0; i < Count / 16; ++i) {
        ldmatrix_x4<!Operand::k_major>(words[i],
                                       &tile.at(across(i, word) + (Operand::k_major ? row : 0),
                                                k + along_k(word) + (Operand::k_major ? 0 : row)));
      }
      return;
    }
#endif
#pragma unroll
    for (int i = 0; i < Count / 16; ++i) {
#pragma unroll
      for (int word = 0; word < 4; ++word)
        words[i][word] = read_word(tile, across(i, word) + quad(), k + along_k(word));
    }
  }

 private:
  __device__ int across(int fragment, int word) const {
    return first_ + 16 * fragment + 8 * (OfA ? word % 2 : word / 2);
  }
  __device__ static int along_k(int word) {
    return layout.step() / 2 * (OfA ? word / 2 : word % 2);
  }

  /// ldmatrix needs aligned rows, so shifted ones are read an element at a time.
  __device__ __forceinline__ Word read_word(typename Operand::Tile& tile, int at, int k) const {
#if ELEMENT_BYTES == 2
    const auto bits = [&](int i) -> unsigned {
      return reinterpret_cast<unsigned short*>(
          &tile.at(at, k + 2 * lane_in_quad() + i))[shifts_[i]];
    };
    return bits(0) | bits(1) << 16;
#else
    return tile.at(at, k + lane_in_quad());
#endif
  }

  int first_;
  bool aligned_;
  int shifts_[2];
};

class WarpPart {
 public:
  using Sum = Total;

  __device__ WarpPart(const OperandA& a, const OperandB& b) : a_(a, row()), b_(b, col()) {}

  __device__ __forceinline__ void multiply(SlicedStage& stage, int k) {
    Word a[layout.part_m / 16][4];
    Word b[layout.part_n / 16][4];
    a_.read(a, stage.a, k);
    b_.read(b, stage.b, k);
#pragma unroll
    for (int i = 0; i < layout.part_m / 16; ++i) {
#pragma unroll
      for (int j = 0; j < layout.part_n / 8; ++j)
        mma_sync(acc_[i][j], a[i], {b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]});
    }
  }

  /// The accumulators lie as in accumulator.cuh.
  __device__ __forceinline__ void store(SliceSums<Sum>& sums) const {
#pragma unroll
    for (int i = 0; i < layout.part_m / 8; ++i) {
#pragma unroll
      for (int j = 0; j < layout.part_n / 8; ++j) {
        const Sum* const pair = &acc_[i / 2][j][i % 2 * 2];
        reinterpret_cast<AlignedArray<Sum, 2>&>(
            sums.at[row() + 8 * i + quad()][col() + 8 * j + 2 * lane_in_quad()]) = {pair[0],
                                                                                    pair[1]};
      }
    }
  }

 private:
  static constexpr int warps_across = TILE_N / layout.part_n;

  __device__ static int warp() { return threadIdx.x % layout.slice_threads() / warp_size; }
  __device__ static int row() { return warp() / warps_across * layout.part_m; }
  __device__ static int col() { return warp() % warps_across * layout.part_n; }

  FragmentReader<OperandA, layout.part_m, true> a_;
  FragmentReader<OperandB, layout.part_n, false> b_;
  Sum acc_[layout.part_m / 16][layout.part_n / 8][4] = {};
};

extern "C" __global__ void __launch_bounds__(layout.threads, layout.least_resident())
    gemm_sliced_mma(const GemmParams params) {
  multiply_sliced<WarpPart>(params);
}
