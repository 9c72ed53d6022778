#pragma once

#include "user/program/parameters.hpp"

namespace tilewright::program {

/// A unified diff of the edits, for `patch -p1` or `git apply` in the folder `root`.
std::string unified_diff(const SourceTexts& texts, const Edits& edits,
                         const std::filesystem::path& root);

}  // namespace tilewright::program
