// OpenBLAS is loaded only when a GEMM first needs it. As it loads it starts a thread for each core,
// and each of them retries for ever if it cannot map its buffer. So a program that linked OpenBLAS
// would hang under `ulimit -v`, whatever it was asked to do.
#pragma once

#include <cblas.h>

#include <mutex>

namespace tilewright {

/// Whether OpenBLAS is loaded, or the address space has room for it.
bool openblas_fits();

struct OpenBlasCalls {
  decltype(cblas_sgemm)* sgemm;
  decltype(cblas_dgemm)* dgemm;
  /// Held under `ulimit -v`, because each concurrent caller would map one more buffer.
  std::unique_lock<std::mutex> turn;
};

/// Loads OpenBLAS if need be. Throws OutOfMemory unless it fits.
OpenBlasCalls use_openblas();

}  // namespace tilewright
