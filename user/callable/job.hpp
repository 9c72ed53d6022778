#pragma once

#include "runtime/core/operation.hpp"
#include "tilewright/callable.hpp"

namespace tilewright {

/// The job throws if the callable leaves a CUDA error, as a failed `<<<>>>` launch does. It is
/// empty if the callable is.
Job job_of(Callable callable, const DeviceInfo& device);

}  // namespace tilewright
