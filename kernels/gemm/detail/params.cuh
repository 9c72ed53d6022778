// The GEMM kernels' parameters. Host and device code both read this file.
#pragma once

#include "runtime/core/matrix.cuh"

namespace tilewright {

/// c = alpha a b + beta c. Only a and b may be column-major.
struct GemmParams {
  using IsParams = void;

  Matrix a;
  Matrix b;
  Matrix c;
  double alpha = 1;
  double beta = 0;
  Matrix scratch{};  ///< One row of bytes in device memory, for a variant of several kernels.

  /// Partial sums, which are floats where the elements have 16 bits. The epilogue may read them in
  /// place of beta c, and write them in place of c. For panel_carry.cuh, they are coarse parts.
  Matrix sums{};
  bool reads_sums = false;
  bool writes_sums = false;
  bool is_bf16 = false;  ///< For the CPU variants. A kernel has it as a macro.
  /// For split-K: the depth of a slice of k, or 0 for no split. The slices' sums lie one under
  /// another. Where floats are summed in f64, each slice's remainders follow its sums.
  Index slice_depth = 0;
};

/// For the kernels that rewrite an operand into scratch before the GEMM.
struct RepackParams {
  using IsParams = void;

  Matrix in;
  Matrix out;
};

}  // namespace tilewright
