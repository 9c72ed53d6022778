// An output starts as poison, bytes of 0xff, so that a skipped write shows. But those read as a NaN
// or as the integer -1, which may be the right result. Such a number must start as something else.
#pragma once

#include <cstddef>
#include <span>

#include "user/t1/number_type.hpp"

namespace tilewright {

/// These bytes are a finite number in every type.
constexpr std::byte other_poison{0x5a};

/// Whether poison would pass for any of these numbers.
bool has_poison(const NumberType& type, std::span<const std::byte> numbers);

/// Turns the right results into what an output should start as: `other_poison` where poison would
/// pass, and poison elsewhere.
void make_unlike(const NumberType& type, std::span<std::byte> numbers);

}  // namespace tilewright
