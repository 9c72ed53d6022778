// An output that all blocks add to, or take the minimum or maximum into.
#pragma once

#include <span>

#include "user/t1/number_type.hpp"

namespace tilewright {

/// An argument's `Reduce` key. Throws InputError.
Reduce read_reduction(const Field& argument);
std::string_view to_string(Reduce reduce);

/// The number that changes no result: 0 for a sum, and else the type's greatest or least.
Value identity_of(Reduce reduce, const NumberType& type);
void fill_with_identity(Reduce reduce, const NumberType& type, std::span<std::byte> numbers);

/// Folds a partial result of the same length into `total`. As in fmin and fmax, a minimum or a
/// maximum passes over a NaN.
void combine(Reduce reduce, const NumberType& type, std::span<std::byte> total,
             const std::byte* part);

}  // namespace tilewright
