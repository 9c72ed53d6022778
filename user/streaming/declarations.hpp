// Reads the T1 keys `SplitGrid`, `Split` and `Reduce`. Every fault is an InputError.
#pragma once

#include "user/streaming/layout.hpp"

namespace tilewright {

/// A KernelSpec that is only launched has no `Arguments`, so it lists its arrays under this key.
inline constexpr const char* arrays_alone = "_arrays";

int read_split_axis(const T1File& file);
std::vector<DeclaredArray> read_declared_arrays(const T1File& file, const Shape& size);

}  // namespace tilewright
