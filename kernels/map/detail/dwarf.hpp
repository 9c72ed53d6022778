// As much of DWARF, the format of a cubin's debug information, as it takes to describe a type.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace tilewright::dwarf {

/// The standard's DW_TAG_ values.
enum class Tag {
  array_type = 0x01,
  class_type = 0x02,
  enumeration_type = 0x04,
  pointer_type = 0x0f,
  structure_type = 0x13,
  type_alias = 0x16,
  union_type = 0x17,
  const_type = 0x26,
  variable = 0x34,
  volatile_type = 0x35,
  restrict_type = 0x37,
};

/// The standard's DW_AT_ values.
enum class Attribute {
  name = 0x03,
  byte_size = 0x0b,
  bit_size = 0x0d,
  upper_bound = 0x2f,
  count = 0x37,
  data_member_location = 0x38,
  encoding = 0x3e,
  type = 0x49,
};

/// The standard's DW_ATE_ values.
enum class Encoding {
  boolean = 2,
  floating = 4,
  signed_integer = 5,
  signed_char = 6,
  unsigned_integer = 7,
  unsigned_char = 8,
};

/// A debugging information entry.
struct Entry {
  Tag tag{};
  std::string_view name{};
  std::map<Attribute, std::int64_t> numbers{};  ///< A reference is the key of another entry.
  std::vector<const Entry*> children{};

  std::optional<std::int64_t> operator[](Attribute attribute) const {
    const auto found = numbers.find(attribute);
    return found == numbers.end() ? std::nullopt : std::optional(found->second);
  }
};

/// The entries, keyed by their offsets. They point at each other, and into the cubin.
using Entries = std::map<std::int64_t, Entry>;

/// Reads the cubin's one compilation unit, in DWARF 2 to 4. Throws Error.
Entries read_entries(std::string_view cubin);

}  // namespace tilewright::dwarf
