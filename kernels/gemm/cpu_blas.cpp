// Step 2 on the CPU: OpenBLAS multiplies each tile, with its own threads and the CPU's widest SIMD
// instructions. Tiling also keeps the dimensions within its 32-bit arguments.
#include <algorithm>
#include <climits>

#include "io/interrupt.hpp"
#include "kernels/gemm/detail/openblas.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

template <class Real, class Gemm>
void multiply(const Gemm& gemm, const GemmParams& params, Index tile) {
  const Matrix& a = params.a;
  const Matrix& b = params.b;
  const Matrix& c = params.c;
  const auto order = [](const Matrix& matrix) {
    return matrix.column_major ? CblasTrans : CblasNoTrans;
  };
  for (Index row = 0; row < c.rows; row += tile) {
    for (Index col = 0; col < c.cols; col += tile) {
      for (Index k = 0; k < a.cols; k += tile) {
        check_for_interrupt();
        gemm(CblasRowMajor, order(a), order(b), std::min(tile, c.rows - row),
             std::min(tile, c.cols - col), std::min(tile, a.cols - k), params.alpha,
             address_of<Real>(a, row, k), a.stride, address_of<Real>(b, k, col), b.stride,
             k == 0 ? params.beta : 1, address_of<Real>(c, row, col), c.stride);
      }
    }
  }
}

}  // namespace

void gemm_cpu_blas(const Config& config, const GemmParams& params, int element_bytes) {
  if (element_bytes == 2) return gemm_cpu_half_precision(gemm_cpu_blas, config, params);
  const Index widest = std::max({params.a.stride, params.b.stride, params.c.stride});
  if (params.a.cols == 0 || widest > INT_MAX) {  // Only C to scale, or a stride past 32 bits.
    gemm_cpu_tiled(config, params, element_bytes);
  } else if (element_bytes == 4) {
    multiply<float>(use_openblas().sgemm, params, config["tile"]);
  } else {
    multiply<double>(use_openblas().dgemm, params, config["tile"]);
  }
}

}  // namespace tilewright
