#pragma once

#include <cstddef>
#include <cstring>

#include "user/t1/signature.hpp"
#include "user/t1/t1_file.hpp"

namespace tilewright {

template <class T>
T load_unaligned(const void* from) {
  T value{};
  std::memcpy(&value, from, sizeof(T));
  return value;
}

/// An argument's `Type`. One such as float4 has four lanes, each of which is one number.
struct NumberType {
  /// The floating-point formats beside IEEE 754's. Each has the letter of its `ArgumentType::kind`.
  enum class Format : char { plain = 0, bfloat16 = 'B', e4m3 = 'E', e5m2 = 'F' };

  char kind;  ///< 'f', 'i', 'u', 'b', or 'V' for the bytes of a custom type.
  int bytes;
  std::int64_t lanes = 1;
  Format format = Format::plain;

  static NumberType of(const Field& argument);

  std::int64_t element_bytes() const { return bytes * lanes; }
  ArgumentType passed(bool by_pointer) const;
  /// For a floating-point type: the bits of its mantissa, and the exponent of its least normal
  /// number.
  int mantissa_bits() const;
  int least_exponent() const;
  /// Returns false if an integer type cannot hold the number exactly, or an 8-bit float at all.
  bool holds(const Value& value) const;
  double load(const std::byte* from) const;
  /// Converts as C does. An 8-bit float saturates, as in CUDA.
  void store(const Value& value, std::byte* to) const;
};

}  // namespace tilewright
