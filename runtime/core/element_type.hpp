// A dtype, as users type it, names how elements are stored and which arithmetic is done on them:
// "f32split" is f32 storage with split arithmetic. element_type.cpp has the one table of types.
#pragma once

#include <cstddef>
#include <string_view>

#include "tilewright/gemm.hpp"

namespace tilewright {

struct ElementType {
  enum class Kind { opaque, unsigned_integer, ieee_float, bfloat, complex };

  std::string_view name{};
  int bytes = 0;
  Kind kind = Kind::opaque;
  int digits = 0;      ///< The significand's bits, with the implicit one.
  int cuda_type = -1;  ///< Its cudaDataType, for NVIDIA's libraries.
};

/// For elements that are only moved, such as a user's structures.
constexpr ElementType opaque_type(int bytes) { return {.bytes = bytes}; }

/// How a dtype is stored, or null if the name is unknown.
const ElementType* find_element_type(std::string_view dtype);
/// These two throw InputError if the name is unknown.
const ElementType& element_type(std::string_view dtype);
inline int element_bytes(std::string_view dtype) { return element_type(dtype).bytes; }

/// Strict for any name but that of a split type, such as a user's own.
Math arithmetic_of(std::string_view dtype);
/// The dtype that users type for this pair. A type with no split arithmetic keeps its own name.
std::string_view dtype_of(const ElementType& type, Math arithmetic);
/// The first type of that size, for work in which only the size matters. Empty if there is none.
std::string_view dtype_of_size(std::size_t bytes);

}  // namespace tilewright
