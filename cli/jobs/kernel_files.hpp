#pragma once

#include "cli/jobs/kernel_work.hpp"

namespace tilewright {

/// Adds the pass that streams a user's kernel over `.npy` files. The job owns the result. Throws
/// InputError.
const KernelWork& plan_kernel(FileJob& job, const KernelRequest& request);

}  // namespace tilewright
