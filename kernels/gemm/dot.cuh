// For a matrix times a vector (GEMV): a block computes one element of C, as a dot product.
//
// Each element of the matrix is used once, so tiles have nothing to reuse, and only the speed of
// memory counts. That is highest on long runs of addresses. A tile reads a short piece of many
// rows, where this block reads one row from end to end.
#include "kernels/gemm/detail/epilogue.cuh"

constexpr int warps = THREADS / warp_size;
constexpr int in_flight = 8;  ///< Loads of each operand that a thread issues before it needs one.

/// Lane 0 gets the sum over the warp, always added in the same order.
__device__ inline Real warp_sum(Real sum) {
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(0xffffffff, sum, distance);
  return sum;
}

/// A streaming load (ld.global.cs) marks its line to leave the caches first. So the matrix does not
/// push the vector out of the L1.
template <bool Streamed>
__device__ Real load(const Real& value) {
  return Streamed ? __ldcs(&value) : value;
}

/// This thread's share of the dot product.
template <bool MatrixIsA>
__device__ Real thread_sum(const GemmParams& params, Index row, Index col) {
  const auto a = view<const Real, A_COLUMN_MAJOR>(params.a);
  const auto b = view<const Real, B_COLUMN_MAJOR>(params.b);
  Real sum = 0;
  Index k = threadIdx.x;
  for (; k + (in_flight - 1) * THREADS < a.cols; k += in_flight * THREADS) {
    Real left[in_flight];
    Real right[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      left[i] = load<MatrixIsA>(a(row, k + i * THREADS));
      right[i] = load<!MatrixIsA>(b(k + i * THREADS, col));
    }
#pragma unroll
    for (int i = 0; i < in_flight; ++i) sum += left[i] * right[i];
  }
#pragma unroll 4
  for (; k < a.cols; k += THREADS) sum += load<MatrixIsA>(a(row, k)) * load<!MatrixIsA>(b(k, col));
  return sum;
}

extern "C" __global__ void __launch_bounds__(THREADS, 1024 / THREADS)
    gemm_dot(const GemmParams params) {
  const Index row = blockIdx.x / unsigned(params.c.cols);
  const Index col = blockIdx.x % unsigned(params.c.cols);
  Real sum =
      params.c.cols == 1 ? thread_sum<true>(params, row, col) : thread_sum<false>(params, row, col);

  auto& of_warps = shared_memory<Real[warps]>();
  sum = warp_sum(sum);
  if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size] = sum;
  __syncthreads();
  if (threadIdx.x >= warp_size) return;
  sum = warp_sum(threadIdx.x < warps ? of_warps[threadIdx.x] : 0);
  if (threadIdx.x == 0) epilogue(params, row, col, sum);
}
