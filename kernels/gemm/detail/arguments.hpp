// Converts between the runtime's list of arguments and the GEMM kernels' parameters.
#pragma once

#include "kernels/gemm/detail/params.cuh"
#include "runtime/core/arguments.hpp"

namespace tilewright {

/// Positions in the list. Only a step of a plan may have sums.
enum GemmArgument : int { gemm_a, gemm_b, gemm_c, gemm_sums };

/// For a call, of which only the three matrices, alpha and beta count.
inline Arguments gemm_arguments(const GemmParams& call, const ElementType& type) {
  Arguments arguments = {
      {call.a, type}, {call.b, type}, {call.c, type, call.beta == 0 ? Use::write : Use::update}};
  arguments.scalars[0].real = call.alpha;
  arguments.scalars[1].real = call.beta;
  return arguments;
}

inline GemmParams gemm_params(const Arguments& arguments) {
  const ArrayArgument& c = arguments[gemm_c];
  GemmParams params = {.a = arguments[gemm_a],
                       .b = arguments[gemm_b],
                       .c = c,
                       .alpha = arguments.scalars[0].real,
                       // An earlier step has already applied the call's beta.
                       .beta = c.use == Use::reduce ? 1 : arguments.scalars[1].real,
                       .scratch = arguments.scratch,
                       .is_bf16 = c.type.kind == ElementType::Kind::bfloat};
  if (arguments.size() > gemm_sums) {
    const ArrayArgument& sums = arguments[gemm_sums];
    params.sums = sums;
    params.reads_sums = sums.use != Use::write;
    params.writes_sums = sums.is_written();
  }
  return params;
}

}  // namespace tilewright
