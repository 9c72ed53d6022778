// The fields of a type in device code. Debug information has them all, with their names, also where
// they are private or inherited, which no template could find out.
#include "kernels/map/detail/dwarf.hpp"
#include "kernels/map/detail/layout.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using dwarf::Attribute;
using dwarf::Encoding;
using dwarf::Entry;
using dwarf::Tag;

FieldKind kind_of(const Entry& type) {
  if (type.name == "__half") return FieldKind::floating;
  if (type.name == "__nv_bfloat16") return FieldKind::bfloat16;
  if (type.tag == Tag::enumeration_type) return FieldKind::enumeration;
  if (type.tag == Tag::pointer_type) return FieldKind::any_integer;
  if (type[Attribute::byte_size] > 8) return FieldKind::raw;  // NumPy has no 128-bit integer.
  switch (static_cast<Encoding>(type[Attribute::encoding].value_or(0))) {
    case Encoding::boolean:
      return FieldKind::boolean;
    case Encoding::floating:
      return FieldKind::floating;
    case Encoding::signed_integer:
    case Encoding::signed_char:
      return FieldKind::signed_integer;
    case Encoding::unsigned_integer:
    case Encoding::unsigned_char:
      return FieldKind::unsigned_integer;
    default:
      return FieldKind::raw;
  }
}

/// Where a type lies in the element, and what it takes over from the members that hold it.
struct Site {
  Index offset = 0;
  std::string name{};
  bool overlaid = false;
  /// A base class or an anonymous struct lends its members to the struct around it.
  std::optional<FieldSpan> parent{};
};

class Flattener {
 public:
  Flattener(const dwarf::Entries& entries, ElementLayout& layout)
      : entries_(entries), layout_(layout) {}

  /// Of a variable, a member, a pointee or an array's elements, without aliases and qualifiers.
  const Entry& type_of(const Entry& entry) const {
    const Entry& type = entries_.at(entry.numbers.at(Attribute::type));
    const bool wraps = type.tag == Tag::type_alias || type.tag == Tag::const_type ||
                       type.tag == Tag::volatile_type || type.tag == Tag::restrict_type;
    return wraps ? type_of(type) : type;
  }

  void add(const Entry& type, const Site& site) {
    const FieldKind kind = kind_of(type);
    const bool has_members = type.tag == Tag::structure_type || type.tag == Tag::class_type ||
                             type.tag == Tag::union_type;
    if (type.tag == Tag::array_type) {
      add_array(type, site);
    } else if (has_members && kind == FieldKind::raw) {
      add_members(type, site);
    } else {
      layout_.fields.push_back({kind, {site.offset, size_of(type)}, site.name, site.overlaid});
    }
  }

 private:
  static Shape shape_of(const Entry& array) {
    Shape shape;
    for (const Entry* side : array.children) {
      shape.push_back(
          (*side)[Attribute::count].value_or((*side)[Attribute::upper_bound].value_or(-1) + 1));
    }
    return shape;
  }

  Index size_of(const Entry& type) const {
    if (type.tag != Tag::array_type) return type[Attribute::byte_size].value_or(sizeof(void*));
    Index bytes = size_of(type_of(type));
    for (const Index side : shape_of(type)) bytes *= side;
    return bytes;
  }

  void add_array(const Entry& array, const Site& site) {
    const Entry& element = type_of(array);
    const Index bytes = size_of(array);
    if (bytes <= 0) return;
    const std::size_t first_field = layout_.fields.size();
    add(element, {site.offset, site.name, site.overlaid});
    // Any one member of a union may be the one in use, so none of their shapes is binding.
    if (!site.overlaid)
      layout_.add_rows(site.name, shape_of(array), {site.offset, size_of(element)}, first_field);
    const std::size_t named = layout_.members.size();
    for (Index done = size_of(element); done < bytes; done += size_of(element)) {
      add(element, {site.offset + done, site.name, site.overlaid});
      layout_.members.resize(named);
    }
  }

  void add_members(const Entry& type, const Site& site) {
    const FieldSpan parent = site.parent.value_or(FieldSpan{site.offset, size_of(type)});
    for (const Entry* member : type.children) {
      const std::optional<Index> offset = (*member)[Attribute::data_member_location];
      if (!offset) continue;
      Site own = {site.offset + *offset, std::string(member->name),
                  site.overlaid || type.tag == Tag::union_type};
      if ((*member)[Attribute::bit_size]) {
        layout_.fields.push_back(
            {FieldKind::integers, {own.offset, size_of(type_of(*member))}, own.name, true});
        continue;
      }
      // NVRTC describes a base class as a member with this prefix.
      if (own.name.empty() || own.name.starts_with("__b_")) {
        own.name = site.name;
        own.parent = parent;
      } else {
        layout_.members.push_back({own.name, own.offset, parent});
      }
      add(type_of(*member), own);
    }
  }

  const dwarf::Entries& entries_;
  ElementLayout& layout_;
};

}  // namespace

ElementLayout layout_of_pointee(std::string_view cubin, std::string_view variable,
                                std::string owner) {
  const dwarf::Entries entries = dwarf::read_entries(cubin);
  ElementLayout layout = {std::move(owner)};
  Flattener flattener(entries, layout);
  for (const auto& [offset, entry] : entries) {
    if (entry.tag != Tag::variable || entry.name != variable) continue;
    const Entry& pointee = flattener.type_of(flattener.type_of(entry));
    if (!pointee[Attribute::byte_size] && pointee.tag != Tag::pointer_type)
      break;  // It is only declared.
    flattener.add(pointee, {});
    return layout;
  }
  throw Error("the compiler's debug information does not describe " + std::string(variable));
}

}  // namespace tilewright
