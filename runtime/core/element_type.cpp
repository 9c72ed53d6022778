#include "runtime/core/element_type.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <library_types.h>

#include <algorithm>
#include <array>
#include <utility>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using Kind = ElementType::Kind;

struct Row {
  ElementType type;
  std::string_view split_name{};  ///< The dtype for split arithmetic, if the type has that.
};

constexpr std::array table = {
    Row{{"u8", 1, Kind::unsigned_integer, 8, CUDA_R_8U}},
    Row{{"f16", 2, Kind::ieee_float, 11, CUDA_R_16F}},
    Row{{"bf16", 2, Kind::bfloat, 8, CUDA_R_16BF}},
    Row{{"f32", 4, Kind::ieee_float, 24, CUDA_R_32F}, "f32split"},
    Row{{"f64", 8, Kind::ieee_float, 53, CUDA_R_64F}},
    Row{{"c128", 16, Kind::complex, 53, CUDA_C_64F}},
};

const Row* find_row(std::string_view dtype) {
  for (const Row& row : table) {
    if (dtype == row.type.name || (!dtype.empty() && dtype == row.split_name)) return &row;
  }
  return nullptr;
}

const Row& row_of(std::string_view dtype) {
  if (const Row* const row = find_row(dtype)) return *row;
  std::array<std::string_view, table.size()> names;
  std::ranges::transform(table, names.begin(), [](const Row& row) { return row.type.name; });
  throw InputError(
      fmt::format("there is no element type '{}': use {}", dtype, fmt::join(names, ", ")));
}

}  // namespace

const ElementType* find_element_type(std::string_view dtype) {
  const Row* const row = find_row(dtype);
  return row == nullptr ? nullptr : &row->type;
}

const ElementType& element_type(std::string_view dtype) { return row_of(dtype).type; }

Math arithmetic_of(std::string_view dtype) {
  const Row* const row = find_row(dtype);
  return row != nullptr && dtype == row->split_name ? Math::split : Math::strict;
}

std::string_view dtype_of(const ElementType& type, Math arithmetic) {
  const Row& row = row_of(type.name);
  return arithmetic == Math::split && !row.split_name.empty() ? row.split_name : row.type.name;
}

std::string_view dtype_of_size(std::size_t bytes) {
  for (const Row& row : table) {
    if (std::cmp_equal(row.type.bytes, bytes)) return row.type.name;
  }
  return {};
}

}  // namespace tilewright
