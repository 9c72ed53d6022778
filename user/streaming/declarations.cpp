#include "user/streaming/declarations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime/core/guarded_matrix.hpp"
#include "user/streaming/reduction.hpp"
#include "user/t1/arguments.hpp"

namespace tilewright {
namespace {

constexpr double most_elements = 0x1p48;

Index count_in(const Field& field, const python::Names& names, int least) {
  const double count =
      python::of_value(shared_number(field, names, std::to_string(least))).as_real();
  if (count < least || count > most_elements || count != std::floor(count))
    field.refuse(fmt::format("is {}: give a whole number from {} to 2^48", count, least));
  return static_cast<Index>(count);
}

/// The one byte that an output is filled with, if its fill is that simple.
std::optional<unsigned char> blank_of(const Field& field, const python::Names& names) {
  if (fill_type(field) == "Poison") return GuardedMatrix::poison_byte;
  const bool is_zero = fill_type(field) == "Constant" &&
                       !python::of_value(shared_number(field["FillValue"], names, "0")).truth();
  return is_zero ? std::optional<unsigned char>(0) : std::nullopt;
}

void read_split(DeclaredArray& array, const Field& field, const python::Names& names) {
  const Field split = field["Split"];
  if (!split.dump().starts_with('{'))
    split.refuse(R"(must be an object, such as {} or {"RowSize": 1024, "Halo": 1})");
  if (array.reduce != Reduce::none) split.refuse("cannot go with Reduce: leave one out");
  if (array.may_be_omitted) split.refuse("cannot go with the MemType Constant: leave one out");
  array.row_size = count_in(split["RowSize"], names, 1);
  array.halo = count_in(split["Halo"], names, 0);
  if (static_cast<double>(array.row_size) * static_cast<double>(array.halo) > most_elements)
    split["Halo"].refuse("is over 2^48 elements");

  const std::string access = field["AccessType"].text("");
  const std::optional<unsigned char> blank = blank_of(field, names);
  // Any other fill must be uploaded, in case the kernel leaves some of it.
  if (access == "WriteOnly" && blank) array.use = Use::write;
  array.blank = blank.value_or(0);
  if (array.halo == 0) return;
  // Files often leave AccessType out for an input. If the kernel does write there, that is caught.
  if (access.empty()) array.use = Use::read;
  if (array.use == Use::read) return;
  split["Halo"].refuse(fmt::format(
      "is given for {}, which is written, so a slab would read rows that another has changed: read "
      "a ReadOnly array, and write to another one with no Halo",
      array.name));
}

DeclaredArray array_of(const Field& field, const python::Names& names, std::size_t position) {
  DeclaredArray array = {
      .name = field["Name"].text(fmt::format("argument {}", position + 1)),
      .use = field["AccessType"].text("") == "ReadOnly" ? Use::read : Use::update,
      .reduce = read_reduction(field),
      .may_be_omitted = field["MemType"].text("") == "Constant"};
  if (field["Type"].present()) array.element_bytes = NumberType::of(field).element_bytes();
  if (array.reduce != Reduce::none && field["Type"].present() && NumberType::of(field).kind == 'V')
    field["Reduce"].refuse("needs numbers, and the Type is custom");
  if (field["Size"].present()) array.elements = size_of(field, names);
  if (array.reduce != Reduce::none && array.use == Use::read)
    field["Reduce"].refuse("is for an output, and this argument is ReadOnly");
  if (field["Split"].present()) read_split(array, field, names);
  return array;
}

}  // namespace

int read_split_axis(const T1File& file) {
  const Field grid = file.kernel()["SplitGrid"];
  if (!grid.present()) {
    grid.refuse(
        R"(is missing, so its data must be on the device. To stream it, add one like {"Axis": "X", )"
        R"("RowsPerBlock": "BLOCK"}, and a Split to each large array)");
  }
  const std::string axis = grid["Axis"].text("X");
  const std::size_t index = axis.size() == 1 ? std::string_view("XYZxyz").find(axis) : 6;
  if (index >= 6) grid["Axis"].refuse("is not X, Y or Z");
  return static_cast<int>(index % 3);
}

std::vector<DeclaredArray> read_declared_arrays(const T1File& file, const Shape& size) {
  const python::Names names = file.names(size);
  const Field list =
      file.kernel()[file.kernel()["Arguments"].present() ? "Arguments" : arrays_alone];
  std::vector<DeclaredArray> arrays;
  for (std::size_t position = 0; const Field& field : list.items()) {
    const std::string memory = field["MemoryType"].text();
    if (memory == "Vector") arrays.push_back(array_of(field, names, position));
    for (const char* key : {"Split", "Reduce"}) {
      if (memory != "Vector" && field[key].present()) field[key].refuse("is for a Vector alone");
    }
    position += memory == "Local" ? 0 : 1;
  }
  if (std::ranges::none_of(arrays, &DeclaredArray::is_split))
    file.kernel()["SplitGrid"].refuse("needs an array with a Split, and there is none");
  if (arrays.size() >= argument_capacity) {
    file.kernel()["SplitGrid"].refuse(fmt::format("allows {} arrays at most, and there are {}",
                                                  argument_capacity - 1, arrays.size()));
  }
  return arrays;
}

}  // namespace tilewright
