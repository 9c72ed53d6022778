#pragma once

#include "io/file_matrix.hpp"

namespace tilewright {

/// For a source of float16, float32 or float64 whose tiles hold floats of `bytes` bytes. Widening
/// is exact, and a source that has that size already is returned as it is.
FileMatrix widened(FileMatrix source, int bytes);
/// For a target whose tiles hold floats of `bytes` bytes, which are rounded as they are written.
FileMatrix narrowed(FileMatrix target, int bytes);

}  // namespace tilewright
