#include "kernels/map/detail/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <regex>
#include <set>

namespace tilewright {
namespace {

using Field = ElementLayout::Field;
using Member = ElementLayout::Member;
using Rows = ElementLayout::Rows;
using enum FieldKind;

std::string describe(const Field& field) {
  static const std::map<FieldKind, const char*> patterns = {
      {raw, "raw bytes"},           {boolean, "bool"},       {signed_integer, "int{}"},
      {unsigned_integer, "uint{}"}, {enumeration, "enum{}"}, {any_integer, "int{}"},
      {integers, "text or bits"},   {floating, "float{}"},   {bfloat16, "bfloat16"}};
  const std::string name = field.name.empty() ? "" : fmt::format(" '{:.60}'", field.name);
  if (field.may_be_small_float) {
    return fmt::format("V{}{}, which is how NumPy saves {}", field.place.bytes, name,
                       field.place.bytes == 2 ? "bfloat16" : "8-bit floats");
  }
  return fmt::format(fmt::runtime(patterns.at(field.kind)), 8 * field.place.bytes) + name;
}

/// One spelling for `X`, `x_` and `m_x`. A flattened `pos_x` starts where `pos` would.
std::string plain_name(std::string_view name) {
  if (name.size() > 4 && (name.ends_with("_x") || name.ends_with("_0"))) name.remove_suffix(2);
  if (name.starts_with("m_")) name.remove_prefix(2);
  std::string plain;
  for (const unsigned char letter : name) {
    if (letter != '_') plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

bool names_padding(const std::string& name) {
  static const std::regex words("(pad|padding|unused|reserved|dummy)?[0-9]*");
  return !name.empty() && name.size() < 20 && std::regex_match(plain_name(name), words);
}

bool is_integer(FieldKind kind) { return kind != floating && kind != bfloat16; }

/// Whether one field holds the other's bits, for want of a type of its own.
bool stands_for(const Field& bits, const ElementLayout& layout, const Field& number) {
  return bits.kind == unsigned_integer && bits.place.bytes == 2 &&
         (number.kind == bfloat16 || (number.kind == floating && layout.lacks_half));
}

/// Whether raw bytes may be a float of another format than the one that overlaps them.
bool is_other_float(const Field& bytes, const Field& number) {
  return bytes.may_be_small_float &&
         (number.kind == floating || (number.kind == bfloat16 && number.place != bytes.place));
}

/// Of two fields that overlap.
bool agree(const Field& written, const ElementLayout& writer, const Field& read,
           const ElementLayout& reader) {
  const auto either = [&](FieldKind kind) { return written.kind == kind || read.kind == kind; };
  if (is_other_float(written, read) || is_other_float(read, written)) return false;
  if (either(raw) || (read.place.bytes == 1 && names_padding(read.name))) return true;
  const bool both_integers = is_integer(written.kind) && is_integer(read.kind);
  if (either(integers)) return both_integers;
  if (written.place != read.place) return false;
  if (written.kind == read.kind) return true;
  // Every bool is a valid small integer, but not the other way round.
  if (read.kind == boolean) return false;
  if (either(boolean) || either(enumeration) || either(any_integer)) return both_integers;
  return stands_for(written, writer, read) || stands_for(read, reader, written);
}

std::optional<std::string> mismatch_of_types(const ElementLayout& writer,
                                             const ElementLayout& reader) {
  std::multimap<Index, const Field*> by_offset;
  Index longest = 0;
  for (const Field& field : writer.fields) {
    by_offset.emplace(field.place.offset, &field);
    longest = std::max(longest, field.place.bytes);
  }
  Index size = 0;
  for (const Field& field : reader.fields) size = std::max(size, field.place.end());

  // A byte is in order if any two fields agree on it, so one member of a union is enough.
  std::vector<bool> agreed(size);
  std::vector<const Field*> source(size);
  for (const Field& read : reader.fields) {
    const auto last = by_offset.lower_bound(read.place.end());
    for (auto next = by_offset.upper_bound(read.place.offset - longest); next != last; ++next) {
      const Field& written = *next->second;
      const Index from = std::max(read.place.offset, written.place.offset);
      const Index to = std::min(read.place.end(), written.place.end());
      if (from >= to) continue;
      std::fill(source.begin() + from, source.begin() + to, &written);
      if (agree(written, writer, read, reader))
        std::fill(agreed.begin() + from, agreed.begin() + to, true);
    }
  }

  for (const Field& read : reader.fields) {
    // A calling program's fields have no names, and it spells padding as an array of bytes.
    const bool may_be_unused = read.overlaid || read.kind == raw || read.kind == integers ||
                               names_padding(read.name) ||
                               (read.name.empty() && read.place.bytes == 1);
    for (Index at = read.place.offset; at < read.place.end(); ++at) {
      if (agreed[at] || (source[at] == nullptr && may_be_unused)) continue;
      return fmt::format("{} has {} at byte {}, where {} has {}", reader.owner, describe(read),
                         read.place.offset, writer.owner,
                         source[at] != nullptr ? describe(*source[at]) : "padding");
    }
  }
  return std::nullopt;
}

/// Names may differ freely, but the same name in the same struct must be at the same place.
std::optional<std::string> mismatch_of_order(const ElementLayout& writer,
                                             const ElementLayout& reader) {
  const auto misplaced = [&](const Member& read, const Member& written) {
    return fmt::format("{} has '{:.60}' at byte {}, and {} has it at byte {}", reader.owner,
                       read.name, read.offset, writer.owner, written.offset);
  };
  std::multimap<std::string, const Member*> by_name;
  for (const Member& member : writer.members) by_name.emplace(plain_name(member.name), &member);
  for (const Member& read : reader.members) {
    if (names_padding(read.name)) continue;
    const Member* elsewhere = nullptr;
    bool in_place = false;
    for (auto [next, last] = by_name.equal_range(plain_name(read.name)); next != last; ++next) {
      const Member& written = *next->second;
      in_place = in_place || written.offset == read.offset;
      if (read.parent.contains(written.offset) && written.parent.contains(read.offset))
        elsewhere = &written;
    }
    // Where two names differ only in their spelling, as `r` and `R` do, the exact one counts.
    const auto is_exact = [&](const Member& other) {
      return other.name == read.name && other.parent == read.parent;
    };
    if (const auto same = std::ranges::find_if(writer.members, is_exact);
        same != writer.members.end() && same->offset != read.offset)
      return misplaced(read, *same);
    // `Vec a; float x;` has two members named x, and the other layout may name only one.
    const auto is_its_match = [&](const Member& other) {
      return other.offset == elsewhere->offset && plain_name(other.name) == plain_name(read.name);
    };
    if (in_place || elsewhere == nullptr || std::ranges::any_of(reader.members, is_its_match))
      continue;
    return misplaced(read, *elsewhere);
  }
  return std::nullopt;
}

/// For each offset, the first rows there that have a length which the other layout lacks.
std::map<Index, const Rows*> unmatched_rows(const ElementLayout& own, const ElementLayout& other) {
  std::set<std::pair<Index, Index>> others;
  for (const Rows& rows : other.rows) others.emplace(rows.offset, rows.bytes_each);
  std::map<Index, const Rows*> unmatched;
  for (const Rows& rows : own.rows) {
    if (!others.contains({rows.offset, rows.bytes_each})) unmatched.emplace(rows.offset, &rows);
  }
  return unmatched;
}

/// One side may flatten dimensions that the other has, as `[6]` does to (2, 3). If each side has
/// rows that the other lacks, as `[3][2]` and (2, 3) do, an index means another number to each.
std::optional<std::string> mismatch_of_shapes(const ElementLayout& writer,
                                              const ElementLayout& reader) {
  const std::map<Index, const Rows*> only_written = unmatched_rows(writer, reader);
  for (const auto& [offset, read] : unmatched_rows(reader, writer)) {
    if (!only_written.contains(offset)) continue;
    const Rows& written = *only_written.at(offset);
    return fmt::format(
        "{} has '{:.60}' at byte {} as {} rows of {} bytes, where {} has '{:.60}' as {} rows of {}",
        reader.owner, read->name, offset, read->count, read->bytes_each, writer.owner, written.name,
        written.count, written.bytes_each);
  }
  return std::nullopt;
}

}  // namespace

void ElementLayout::add_rows(const std::string& name, const Shape& shape, FieldSpan first,
                             std::size_t first_field) {
  const std::size_t numbers = fields.size() - first_field;
  bool is_row = numbers > 1 || (numbers == 1 && fields.back().kind == integers && first.bytes > 1);
  Index bytes = first.bytes;
  for (const Index side : Shape(shape.rbegin(), shape.rend())) {
    if (side == 1) continue;
    if (is_row) rows.push_back({name, first.offset, side, bytes});
    bytes *= side;
    is_row = true;
  }
}

void ElementLayout::add_complex(FieldSpan place, const std::string& name) {
  const Index half = place.bytes / 2;
  fields.push_back({floating, {place.offset, half}, name});
  fields.push_back({floating, {place.offset + half, half}, name});
  for (const char* part : {"re", "real"}) members.push_back({part, place.offset, place});
  for (const char* part : {"im", "imag"}) members.push_back({part, place.offset + half, place});
}

FieldKind field_kind_of(char letter) {
  if (letter == 'b') return boolean;
  if (letter == 'i' || letter == 'm' || letter == 'M') return signed_integer;  // Times are ticks.
  if (letter == 'u') return unsigned_integer;
  if (letter == 'f') return floating;
  if (letter == 'c') return complex;
  return letter == 'S' || letter == 'U' ? integers : raw;
}

std::optional<std::string> mismatch(const ElementLayout& writer, const ElementLayout& reader) {
  if (std::optional<std::string> fault = mismatch_of_types(writer, reader)) return fault;
  if (std::optional<std::string> fault = mismatch_of_order(writer, reader)) return fault;
  return mismatch_of_shapes(writer, reader);
}

}  // namespace tilewright
