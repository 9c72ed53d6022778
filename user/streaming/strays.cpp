#include "user/streaming/strays.hpp"

#include <fmt/format.h>

namespace tilewright {
namespace {

/// A 32-bit index that wraps around misses its place by at least this many bytes.
constexpr Index wrap_around = Index{1} << 31;

struct Miss {
  const DeclaredArray& array;
  bool writes;
  Index byte;  ///< From the start of the array.
  Range rows;  ///< Those of the slab, without the halo.
};

std::string explain(const Miss& miss) {
  const auto& [array, writes, byte, rows] = miss;
  const std::string_view verb = writes ? "writes" : "reads";
  if (writes && array.use == Use::read) {
    return fmt::format("it writes to {}, which is an input: {}", array.name,
                       array.halo > 0
                           ? "an array with a Halo cannot be written, so write to another"
                           : "declare it as an output too");
  }
  const Index row_bytes = std::max<Index>(1, array.row_size) * array.element_bytes;
  const Index row = byte >= 0 ? byte / row_bytes : -divide_up(-byte, row_bytes);
  // An access that only ends outside the window reaches one row further than its address.
  const Index distance = std::max({rows.first - row, row - rows.end() + 1, array.halo + 1});
  if (array.is_split() && distance * row_bytes > wrap_around - rows.count * row_bytes &&
      rows.end() * row_bytes > wrap_around) {
    return fmt::format(
        "the blocks for row {} {} {} at element {}: its 32-bit indices cannot reach that far into "
        "{} elements, so compute them in size_t or long long",
        rows.first, verb.substr(0, verb.size() - 1), array.name, byte / array.element_bytes,
        array.elements);
  }
  if (byte < 0 || byte >= array.elements * array.element_bytes || !array.is_split()) {
    return fmt::format("it {} outside {}, at element {} of {}", verb, array.name,
                       byte / array.element_bytes, array.elements);
  }
  const std::string what =
      fmt::format("the blocks for rows {} to {} {} row {} of {}", rows.first, rows.end() - 1,
                  verb.substr(0, verb.size() - 1), row, array.name);
  if (writes) {
    return what +
           ", which is outside their slab: check its RowSize and the RowsPerBlock, or leave "
           "its Split out, so that it stays on the device";
  }
  if (array.use != Use::read)
    return what +
           ", which another slab writes: read an input with a Halo, and write to another array";
  return fmt::format(
      "{}, so its Halo of {} is too small: give it {} or more, or check its RowSize "
      "and the RowsPerBlock",
      what, array.halo, distance);
}

}  // namespace

std::optional<std::string> explain_strays(const Strays& strays, const SlabCode& code,
                                          const SlabPlan& plan, Index step) {
  for (const bool writes : {true, false}) {
    for (int i = 0; i < std::ssize(code.windows); ++i) {
      const Stray& stray = strays.at(code.windows[i])[writes ? write_outside : read_outside];
      if (code.windows[i] == 0 || stray.address == 0) continue;
      const DeclaredArray& array = code.layout.arrays[i];
      const Index rows_per_block =
          array.is_split() ? plan.cut(i).rows_per_block / array.row_size : 0;
      const auto first = static_cast<Index>(stray.first_block);
      const Index blocks = std::min(step, plan.blocks().end() - first);
      return explain({array,
                      writes,
                      static_cast<Index>(stray.address - tagged_pointer(code.windows[i])),
                      {first * rows_per_block, blocks * rows_per_block}});
    }
  }
  if (strays[0][read_outside].address == 0 && strays[0][write_outside].address == 0)
    return std::nullopt;
  return "it uses an address that is in none of its arrays";
}

std::optional<std::string> explain_gaps(const Strays& strays, const SlabCode& code) {
  for (const Fault fault : {read_unwritten, left_unwritten}) {
    for (std::size_t i = 0; i < code.windows.size(); ++i) {
      const std::uint64_t address = strays.at(code.windows[i])[fault].address;
      if (address == 0) continue;
      const DeclaredArray& array = code.layout.arrays[i];
      const std::uint64_t element =
          (address - tagged_pointer(code.windows[i])) / array.element_bytes;
      return fmt::format(
          "{} is declared write-only, and the kernel {} its element {} {}: declare it as read and "
          "written, so that it is uploaded",
          array.name, fault == read_unwritten ? "reads" : "leaves", element,
          fault == read_unwritten ? "before it writes it" : "unwritten");
    }
  }
  return std::nullopt;
}

}  // namespace tilewright
