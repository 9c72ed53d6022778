#include "user/streaming/reduction.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace tilewright {
namespace {

/// An integer's bits, with the sign bit flipped so that unsigned comparison orders them.
std::uint64_t ordered_bits(const NumberType& type, const std::byte* number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, number, type.bytes);
  return type.kind == 'i' ? bits ^ std::uint64_t{1} << (8 * type.bytes - 1) : bits;
}

// A double cannot hold every 64-bit integer, so these work on the bits.
void combine_integers(Reduce reduce, const NumberType& type, std::byte* total,
                      const std::byte* part) {
  const std::uint64_t ours = ordered_bits(type, total);
  const std::uint64_t theirs = ordered_bits(type, part);
  if (reduce == Reduce::sum) {
    const std::uint64_t sum = ours + theirs;  // The two flipped sign bits cancel.
    std::memcpy(total, &sum, type.bytes);
  } else if (reduce == Reduce::min ? theirs < ours : theirs > ours) {
    std::memcpy(total, part, type.bytes);
  }
}

}  // namespace

Reduce read_reduction(const Field& argument) {
  if (!argument["Reduce"].present()) return Reduce::none;
  for (const Reduce reduce : {Reduce::sum, Reduce::min, Reduce::max}) {
    if (argument["Reduce"].text() == to_string(reduce)) return reduce;
  }
  argument["Reduce"].refuse("is not sum, min or max");
}

std::string_view to_string(Reduce reduce) {
  return reduce == Reduce::sum ? "sum" : reduce == Reduce::min ? "min" : "max";
}

Value identity_of(Reduce reduce, const NumberType& type) {
  if (reduce != Reduce::min && reduce != Reduce::max) return std::int64_t{0};
  if (type.kind == 'f') return (reduce == Reduce::min ? 1 : -1) * double{INFINITY};
  if (type.kind == 'b') return std::int64_t{reduce == Reduce::min ? 1 : 0};
  if (type.kind != 'i') return std::int64_t{reduce == Reduce::min ? -1 : 0};  // It wraps around.
  const std::int64_t greatest = std::numeric_limits<std::int64_t>::max() >> (64 - 8 * type.bytes);
  return reduce == Reduce::min ? greatest : -greatest - 1;
}

void fill_with_identity(Reduce reduce, const NumberType& type, std::span<std::byte> numbers) {
  for (std::size_t at = 0; at < numbers.size(); at += type.bytes)
    type.store(identity_of(reduce, type), &numbers[at]);
}

void combine(Reduce reduce, const NumberType& type, std::span<std::byte> total,
             const std::byte* part) {
  for (std::size_t at = 0; at < total.size(); at += type.bytes) {
    if (type.kind != 'f') {
      combine_integers(reduce, type, &total[at], part + at);
      continue;
    }
    const double ours = type.load(&total[at]);
    const double theirs = type.load(part + at);
    type.store(reduce == Reduce::sum   ? ours + theirs
               : reduce == Reduce::min ? std::fmin(ours, theirs)
                                       : std::fmax(ours, theirs),
               &total[at]);
  }
}

}  // namespace tilewright
