#include "runtime/store/other_sizes.hpp"

#include <algorithm>
#include <bit>

#include "runtime/core/operation.hpp"

namespace tilewright {
namespace {

bool is_ragged(std::int64_t side, int remainder) {
  return side % 4 == remainder && side % 3 != 0 && side % 5 != 0 && side % 7 != 0;
}

/// The nearest ragged side from `start` on, in that direction, or 1.
std::int64_t ragged_side(std::int64_t start, int remainder, int direction) {
  std::int64_t side = start;
  while (side > 1 && !is_ragged(side, remainder)) side += direction;
  return std::max<std::int64_t>(side, 1);
}

bool is_multiple(const Shape& size, const Shape& own) {
  return std::ranges::equal(
      size, own, [](std::int64_t side, std::int64_t of) { return of > 0 && side % of == 0; });
}

}  // namespace

Coverage coverage_of(const Entry& entry) {
  const auto breaks_the_rule = [&](const Shape& size) {
    return is_multiple(size, entry.problem.shape);
  };
  if (!entry.dimensions || entry.reference == no_reference ||
      std::ranges::any_of(entry.wrong_at, breaks_the_rule))
    return Coverage::own_size;
  // One size at which it was wrong outweighs the few at which it was right.
  return entry.ragged && entry.wrong_at.empty() ? Coverage::any_size : Coverage::multiples;
}

bool covers(const Entry& entry, const Shape& size) {
  const Shape& own = entry.problem.shape;
  const Coverage coverage = coverage_of(entry);
  return size == own || (coverage == Coverage::any_size && size.size() == own.size()) ||
         (coverage == Coverage::multiples && is_multiple(size, own));
}

Shape twice(Shape size) {
  for (std::int64_t& side : size) side *= 2;
  return size;
}

std::vector<Shape> ragged_sizes(const Shape& size) {
  constexpr std::int64_t within_a_warp = 23;
  std::vector<Shape> sizes(6);
  for (const std::int64_t side : size) {
    // Each axis starts from another remainder, so that a square does not stay one.
    const int axis = static_cast<int>(sizes[0].size());
    sizes[0].push_back(ragged_side(side - 1, 1 + (axis + 2) % 3, -1));
    sizes[1].push_back(ragged_side(side * 3 / 5, 1 + (axis + 1) % 3, -1));
    sizes[2].push_back(ragged_side(side / 7, 1 + axis % 3, -1));
    sizes[3].push_back(ragged_side(std::min(side, within_a_warp - 4 * axis), 3, -1));
    sizes[4].push_back(static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(side)));
    sizes[5].push_back(ragged_side(side + side / 8 + 1, 1 + 2 * (axis % 2), 1));
  }
  std::erase(sizes, size);
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

}  // namespace tilewright
