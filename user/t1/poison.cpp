#include "user/t1/poison.hpp"

#include <algorithm>
#include <cmath>

#include "device/host_threads.hpp"
#include "runtime/core/guarded_matrix.hpp"

namespace tilewright {
namespace {

constexpr std::byte poison{GuardedMatrix::poison_byte};

/// Any NaN passes for another. All other types are compared byte by byte.
std::size_t unit_of(const NumberType& type) { return type.kind == 'f' ? type.bytes : 1; }

bool is_like_poison(const NumberType& type, const std::byte* unit) {
  return type.kind == 'f' ? std::isnan(type.load(unit)) : *unit == poison;
}

}  // namespace

bool has_poison(const NumberType& type, std::span<const std::byte> numbers) {
  const std::size_t unit = unit_of(type);
  bool found = false;
  const OpenMpScope threads;
#pragma omp parallel for reduction(|| : found)
  for (std::size_t at = 0; at < numbers.size(); at += unit)
    found = found || is_like_poison(type, &numbers[at]);
  return found;
}

void make_unlike(const NumberType& type, std::span<std::byte> numbers) {
  const std::size_t unit = unit_of(type);
  const OpenMpScope threads;
#pragma omp parallel for
  for (std::size_t at = 0; at < numbers.size(); at += unit)
    std::fill_n(&numbers[at], unit, is_like_poison(type, &numbers[at]) ? other_poison : poison);
}

}  // namespace tilewright
