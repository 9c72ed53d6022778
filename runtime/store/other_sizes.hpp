// A user's winner was checked at one size, and a tile that divides that size may drop the tail of
// another. Here is the one rule for where else it may run.
#pragma once

#include <vector>

#include "runtime/store/store.hpp"

namespace tilewright {

enum class Coverage {
  own_size,
  multiples,  ///< Each side a whole multiple of its own.
  any_size,
};

Coverage coverage_of(const Entry& entry);
bool covers(const Entry& entry, const Shape& size);

/// The sizes at which a winner is checked. The first three are smaller than `size`, with sides that
/// leave the remainders 1, 2 and 3 modulo 4 and are not multiples of 3, 5 or 7. Then come one
/// smaller than a warp, a power of two, for which a kernel may have a path of its own, and last the
/// only one that is larger than `size`.
std::vector<Shape> ragged_sizes(const Shape& size);
Shape twice(Shape size);

}  // namespace tilewright
