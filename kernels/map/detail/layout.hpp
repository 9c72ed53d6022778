// The fields of an element, as a function, a file or a calling program has them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/npy.hpp"
#include "kernels/map/detail/signature.cuh"
#include "tilewright/host_type.hpp"

namespace tilewright {

using detail::FieldKind;

struct FieldSpan {
  Index offset = 0;
  Index bytes = 0;

  Index end() const { return offset + bytes; }
  bool contains(Index at) const { return at >= offset && at < end(); }
  bool operator==(const FieldSpan&) const = default;
};

/// Nested structs and arrays are flattened, and bytes that no field covers are padding.
struct ElementLayout {
  struct Field {
    FieldKind kind;
    FieldSpan place;
    std::string name{};
    bool overlaid = false;  ///< It shares its bytes, as in a union, so it need not be in use.
    /// Raw bytes of the size at which NumPy saves bfloat16 and 8-bit floats, which it lacks.
    bool may_be_small_float = false;
  };

  /// One dimension of an array whose steps are several numbers each, such as a matrix's rows or an
  /// array's structs.
  struct Rows {
    std::string name;
    Index offset;
    Index count;
    Index bytes_each;
  };

  /// A named member at any depth. An array of structs lists those of its first element.
  struct Member {
    std::string name;
    Index offset;
    FieldSpan parent;  ///< The struct that it belongs to.
  };

  std::string owner;  ///< For messages, such as "the file".
  std::vector<Field> fields{};
  std::vector<Member> members{};
  bool lacks_half = false;  ///< Its language has no 16-bit float, so a uint16 may stand for one.
  std::vector<Rows> rows{};

  /// Adds a complex number as two floating-point fields.
  void add_complex(FieldSpan place, const std::string& name = {});
  /// Adds the rows of an array that starts with `first`. That element's fields must be the last
  /// ones so far, from `first_field` on.
  void add_rows(const std::string& name, const Shape& shape, FieldSpan first,
                std::size_t first_field);
};

/// Converts NumPy's `dtype.kind` character.
FieldKind field_kind_of(char letter);

ElementLayout layout_of(const NpyType& type, std::string owner);
ElementLayout layout_of(const detail::HostType& type, std::string owner);
/// The layout of what a global pointer points at, in a cubin with debug information.
ElementLayout layout_of_pointee(std::string_view cubin, std::string_view variable,
                                std::string owner);

/// The first way in which the reader would misread what the writer stored. Their elements must be
/// of one size.
std::optional<std::string> mismatch(const ElementLayout& writer, const ElementLayout& reader);

}  // namespace tilewright
