#pragma once

#include "bench/rows.hpp"

namespace tilewright {

/// A row that measures accuracy, not time. Its counters are the relative Frobenius errors of the
/// library's split GEMM and of cuBLAS's strict one, against a GEMM in f64, on five kinds of
/// input.
Contender errors_of_split(const Setting& setting);

}  // namespace tilewright
