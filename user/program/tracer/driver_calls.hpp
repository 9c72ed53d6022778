#pragma once

#include <cupti.h>

namespace tilewright::tracer {

/// Takes each driver call that has succeeded. It keeps what the call copies to the host, and
/// records where a kernel that it launches may write. The runtime API works through the same calls.
void follow_data(CUpti_CallbackId id, const CUpti_CallbackData& call);

}  // namespace tilewright::tracer
