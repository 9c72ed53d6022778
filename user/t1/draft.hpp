#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "io/json.hpp"

namespace tilewright {

/// A T1 document for a kernel in that file, which need not be named if it is the only one. The
/// compiler tells the arguments' types. All else is guessed, and has a "_guess" beside it that says
/// what to check. Throws InputError.
Json draft_t1(const std::filesystem::path& source, const std::optional<std::string>& kernel_name,
              const std::string& nvcc_flags);

}  // namespace tilewright
