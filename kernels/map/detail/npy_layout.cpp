// The fields of a NumPy type.
#include <functional>
#include <numeric>

#include "io/python_literal.hpp"
#include "kernels/map/detail/layout.hpp"

namespace tilewright {
namespace {

using Type = PythonLiteral::Type;

/// `parse_npy_type` has accepted the description, so it is well formed.
void add_fields(ElementLayout& layout, const PythonLiteral& descr, Index offset,
                const std::string& name) {
  const NpyType type = parse_npy_type(descr.source);
  const FieldSpan place = {offset, type.bytes};
  if (descr.type != Type::list) {
    // ml_dtypes writes one of its 8-bit floats as 'f1', and the others as 'V1'.
    const FieldKind kind =
        type.kind == 'f' && type.bytes == 1 ? FieldKind::raw : field_kind_of(type.kind);
    const bool may_be_small_float = kind == FieldKind::raw && type.bytes <= 2;
    kind == FieldKind::complex
        ? layout.add_complex(place, name)
        : layout.fields.push_back({kind, place, name, false, may_be_small_float});
    return;
  }
  for (const PythonLiteral& field : descr.items) {
    const std::vector<PythonLiteral>& parts = field.items;
    // A field with a title has (title, name) for its name.
    const std::string own(parts[0].items.empty() ? parts[0].text : parts[0].items.back().text);
    const NpyType element = parse_npy_type(parts[1].source);
    const Shape shape = sub_array_shape(field);
    const Index count = std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies());
    const bool is_padding = own.empty() && element.kind == 'V' && parts[1].type != Type::list;
    if (!is_padding && element.bytes > 0 && count > 0) {
      if (!own.empty()) layout.members.push_back({own, offset, place});
      const std::size_t first_field = layout.fields.size();
      add_fields(layout, parts[1], offset, own);
      layout.add_rows(own, shape, {offset, element.bytes}, first_field);
      const std::size_t named = layout.members.size();
      for (Index i = 1; i < count; ++i)
        add_fields(layout, parts[1], offset + i * element.bytes, own);
      layout.members.resize(named);
    }
    offset += count * element.bytes;
  }
}

}  // namespace

ElementLayout layout_of(const NpyType& type, std::string owner) {
  ElementLayout layout = {std::move(owner)};
  add_fields(layout, parse_python_literal(type.descr), 0, "");
  return layout;
}

}  // namespace tilewright
