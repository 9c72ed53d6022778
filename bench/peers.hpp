// NVIDIA's libraries, on the same buffers as our own variants.
#pragma once

#include "bench/rows.hpp"

namespace tilewright {

/// cuBLAS needs resident data, and `geam` has neither small types nor an in-place transpose.
bool cublas_has(const Problem& problem);

Contender cublas_peer(const Setting& setting);
/// The job always runs on `stream`, in strict arithmetic. `x` must outlive it.
Job cublas_gemm(const Arguments& x, Stream& stream);

/// Takes the fastest of the largest block sizes that fit the limit, with or without pinning.
Contender cublasxt_peer(const Setting& setting);

}  // namespace tilewright
