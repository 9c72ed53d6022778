#pragma once

#include <string>
#include <vector>

#include "python/bindings/arguments.hpp"
#include "user/t1/operation.hpp"

namespace tilewright::bindings {

/// Takes the text of a T1 file.
UserKernel kernel_of(const std::string& document);

/// There is a label for each argument that was given. Throws InputError if the counts differ.
std::vector<NamedParameter> labelled(const Signature& signature,
                                     const std::vector<std::string>& labels);

}  // namespace tilewright::bindings
