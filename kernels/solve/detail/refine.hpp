#pragma once

#include "device/device.hpp"
#include "io/quantities.hpp"
#include "kernels/solve/lu/forward_error.hpp"

namespace tilewright::detail {

/// Refines the solutions in X on the host, wherever B and X are, and returns the bound on their
/// forward error. It first waits for the stream. Vectors that the host cannot read are copied to
/// it in panels of about `panel_bytes`. It needs a DeviceScope.
double refine_on_host(const sparse::ForwardError& error, const Matrix& b, const Matrix& x,
                      Device& device, Stream& stream, std::size_t panel_bytes = 128 * mib);

}  // namespace tilewright::detail
