// Step 1 on the CPU: each thread takes a tile of C, and adds multiples of rows of B to its rows.
// The innermost loop runs along a row, so the compiler can vectorise it.
#include <algorithm>

#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

template <class Real>
void multiply_tile(const GemmParams& params, Index top, Index left, Index tile) {
  const Matrix& a = params.a;
  const Matrix& b = params.b;
  const Matrix& c = params.c;
  const auto alpha = static_cast<Real>(params.alpha);
  const auto beta = static_cast<Real>(params.beta);
  const Index step = b.column_major ? b.stride : 1;
  const Index bottom = std::min(c.rows, top + tile);
  const Index width = std::min(c.cols - left, tile);

  for (Index row = top; row < bottom; ++row) {
    Real* sums = address_of<Real>(c, row, left);
    for (Index j = 0; j < width; ++j) sums[j] = beta == 0 ? 0 : beta * sums[j];
  }
  for (Index front = 0; front < a.cols; front += tile) {
    for (Index row = top; row < bottom; ++row) {
      Real* sums = address_of<Real>(c, row, left);
      for (Index k = front; k < std::min(a.cols, front + tile); ++k) {
        const Real factor = alpha * *address_of<Real>(a, row, k);
        const Real* terms = address_of<Real>(b, k, left);
        for (Index j = 0; j < width; ++j) sums[j] += factor * terms[j * step];
      }
    }
  }
}

}  // namespace

void gemm_cpu_tiled(const Config& config, const GemmParams& params, int element_bytes) {
  if (element_bytes == 2) return gemm_cpu_half_precision(gemm_cpu_tiled, config, params);
  const Index tile = config["tile"];
  const auto multiply = element_bytes == 4 ? multiply_tile<float> : multiply_tile<double>;
#pragma omp parallel for collapse(2)
  for (Index top = 0; top < params.c.rows; top += tile) {
    for (Index left = 0; left < params.c.cols; left += tile) multiply(params, top, left, tile);
  }
}

}  // namespace tilewright
