// Compiling in two steps, through PTX, for code that is rewritten in between.
#pragma once

#include "device/compiler.hpp"

namespace tilewright {

/// As `compile`, but the code is PTX.
Cubin compile_to_ptx(const KernelSource& source, int capability);

/// Assembles the PTX of that source for sm_`capability`, or takes the result from the cache. The
/// kernel gets no more registers than let a block of `threads` launch. Throws CompileError.
Cubin assemble_ptx(const KernelSource& source, Cubin ptx, int capability, std::int64_t threads);

}  // namespace tilewright
