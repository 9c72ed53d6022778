#pragma once

#include <string>

#include "tuner/store.hpp"

namespace tilewright {

/// A C++17 header that needs only the standard library.
std::string to_header(const Store& store);

/// RFC 4180, with a row for each entry.
std::string to_csv(const Store& store);

}  // namespace tilewright
