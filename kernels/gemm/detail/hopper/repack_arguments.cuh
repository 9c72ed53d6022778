// The one argument of the kernel in repack.cuh. Host and device code both read this file.
#pragma once

#include "kernels/gemm/detail/params.cuh"

namespace tilewright {

/// The tile that one block copies.
constexpr int repack_rows = 32;
constexpr int repack_cols = 256;

/// One launch copies both operands, since a launch takes longer than a small copy. An operand that
/// needs no copy is empty here.
struct RepackBoth {
  using IsParams = void;

  RepackParams a;
  RepackParams b;
  unsigned blocks_of_a;  ///< They come first, and the rest copy B.
};

}  // namespace tilewright
