// Turns the PTX of an ordinary kernel into that of one which runs a slab of its grid.
#pragma once

#include <string>
#include <vector>

namespace tilewright {

/// A device function cannot read its kernel's parameters. If one needs the SlabTable, the rewritten
/// code has a global variable of this name, which must hold a copy at each launch.
inline constexpr const char* slab_table_copy = "tilewright_slab_copy";

struct SlabInterface {
  int axis = 0;  ///< Of the grid, from 0 for x.
  /// The positions of the parameters that are tagged pointers, for windows 1, 2 and so on.
  std::vector<std::size_t> windowed{};
  /// The windows of write-only arrays, whose stores may have to set marks.
  std::vector<std::size_t> marked{};
};

/// The kernel gets a SlabTable as its last parameter. Along the axis, `blockIdx` and `gridDim`
/// become those of the whole grid, and each access that may go through a tagged pointer is checked
/// and translated. Throws an InputError that says why, if the kernel cannot run in slabs.
std::string rewrite_for_slabs(const std::string& ptx, const std::string& symbol,
                              const SlabInterface& interface);

}  // namespace tilewright
