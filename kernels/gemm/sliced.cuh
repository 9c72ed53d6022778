// For a small or thin C, or a short k, in f32 and f64: sliced-K, which is split-K within a block.
//
// A C of 256x256 has four tiles of `pipelined`, for a hundred SMs, and a single row of C wastes all
// but one row of such a tile. Here a tile is as small or thin as C asks for, down to one row or
// column. That leaves too few elements for a block's threads, so they form slices, which each
// accumulate the whole tile over their share of k. Their sums are reduced in shared memory, with no
// second launch. A thin tile has deep stages, which keep enough bytes in flight to saturate the
// memory.
#define TENSOR_CORES false
#include "kernels/gemm/detail/sliced/block.cuh"

/// A thread's Count rows of A, or columns of B, among those of the other threads of its slice.
template <class Operand, int Count>
struct ThreadShare {
  static constexpr int lanes = Operand::width / Count;
  /// How many of them are contiguous. Adjacent lanes read adjacent vectors or rows, in different
  /// banks.
  static constexpr int run = Operand::k_major ? 1 : at_most(Count, per_vector);

  int lane;

  __device__ int operator[](int i) const { return (i / run * lanes + lane) * run + i % run; }

  /// Reads a step of k with vector loads, along whichever side is contiguous.
  __device__ __forceinline__ void read(Real (&values)[Count][layout.step()],
                                       typename Operand::Tile& tile, int k) const {
    constexpr int along_k = Operand::k_major ? layout.step() : 1;
#pragma unroll
    for (int j = 0; j < layout.step(); j += along_k) {
#pragma unroll
      for (int i = 0; i < Count; i += run) {
        const auto vector =
            reinterpret_cast<const AlignedArray<Real, run * along_k>&>(tile.at((*this)[i], k + j));
#pragma unroll
        for (int v = 0; v < run * along_k; ++v) values[i + v % run][j + v / run] = vector.at[v];
      }
    }
  }
};

class ThreadPart {
 public:
  using Sum = Real;

  /// As in `pipelined`, every four lanes form a 2x2 square, whose reads are served in pairs.
  __device__ ThreadPart(const OperandA&, const OperandB&) {
    constexpr int pair = at_most(2, Rows::lanes);
    const int thread = threadIdx.x % layout.slice_threads();
    rows_.lane = thread / (pair * Cols::lanes) * pair + thread % pair;
    cols_.lane = thread / pair % Cols::lanes;
  }

  __device__ __forceinline__ void multiply(SlicedStage& stage, int k) {
    Real a[layout.part_m][layout.step()];
    Real b[layout.part_n][layout.step()];
    rows_.read(a, stage.a, k);
    cols_.read(b, stage.b, k);
#pragma unroll
    for (int step = 0; step < layout.step(); ++step) {
#pragma unroll
      for (int i = 0; i < layout.part_m; ++i) {
#pragma unroll
        for (int j = 0; j < layout.part_n; ++j) acc_[i][j] += a[i][step] * b[j][step];
      }
    }
  }

  __device__ __forceinline__ void store(SliceSums<Sum>& sums) const {
    using Vector = AlignedArray<Real, Cols::run>;
#pragma unroll
    for (int i = 0; i < layout.part_m; ++i) {
#pragma unroll
      for (int j = 0; j < layout.part_n; j += Cols::run) {
        Vector vector;
#pragma unroll
        for (int v = 0; v < Cols::run; ++v) vector.at[v] = acc_[i][j + v];
        reinterpret_cast<Vector&>(sums.at[rows_[i]][cols_[j]]) = vector;
      }
    }
  }

 private:
  using Rows = ThreadShare<OperandA, layout.part_m>;
  using Cols = ThreadShare<OperandB, layout.part_n>;

  Rows rows_;
  Cols cols_;
  Real acc_[layout.part_m][layout.part_n] = {};
};

extern "C" __global__ void __launch_bounds__(layout.threads, layout.least_resident())
    gemm_sliced(const GemmParams params) {
  multiply_sliced<ThreadPart>(params);
}
