#pragma once

#include "tilewright/context.hpp"
#include "tilewright/matrix_view.hpp"

namespace tilewright {

struct GemmOptions {
  double alpha = 1;          ///< At 0, A and B are not read.
  double beta = 0;           ///< At 0, C is not read.
  bool transpose_a = false;  ///< Multiply by the transpose of the view that is passed as A.
  bool transpose_b = false;
  OptionalStream stream{};
};

/// C = alpha A B + beta C. C must overlap neither A nor B.
Run gemm(Context& context, MatrixView<const float> a, MatrixView<const float> b,
         MatrixView<float> c, const GemmOptions& options = {});
Run gemm(Context& context, MatrixView<const double> a, MatrixView<const double> b,
         MatrixView<double> c, const GemmOptions& options = {});

}  // namespace tilewright
