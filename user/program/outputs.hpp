// Compares all that two runs of a program have copied to the host.
#pragma once

#include <optional>

#include "user/program/trace.hpp"

namespace tilewright::program {

/// Describes the first difference, if there is one. The runs may cut their data into different
/// copies, as long as it comes in the same order, or fills the host's arrays in the same way.
/// `given_type` is that of `--output-type`, or empty.
std::optional<std::string> compare_outputs(const Trace& baseline, const Trace& candidate,
                                           const std::string& given_type);

/// Whether a program whose kernels did nothing could have copied the same bytes.
bool copies_only_zeros(const Trace& trace);

}  // namespace tilewright::program
