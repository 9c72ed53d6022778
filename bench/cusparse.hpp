#pragma once

#include "bench/rows.hpp"

namespace tilewright {

/// Two triangular solves on the same factors, with the fastest cuSPARSE routine: SpSM on row-major
/// or on column-major vectors, or SpSV for one. Its analysis is not timed, and neither are the two
/// permutations, which our own variants do pay for. Each routine's result is checked here.
Contender cusparse_peer(const Setting& setting);

}  // namespace tilewright
