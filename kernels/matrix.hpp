// Arithmetic on untyped matrices, for the host.
#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>

#include "kernels/operands.cuh"
#include "tilewright/matrix_view.hpp"

namespace tilewright {

constexpr Index divide_up(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

/// 0 for a name that is not a type's.
int element_bytes(std::string_view dtype);

/// With no data yet, and no gap between its rows.
constexpr Matrix dense(Index rows, Index cols) { return {nullptr, rows, cols, cols}; }

constexpr Index elements(const Matrix& matrix) { return matrix.rows * matrix.cols; }

constexpr Index tile_count(const Matrix& matrix, Index tile_rows, Index tile_cols) {
  return divide_up(matrix.rows, tile_rows) * divide_up(matrix.cols, tile_cols);
}

template <class T>
Matrix untyped(const MatrixView<T>& view) {
  return {const_cast<std::remove_const_t<T>*>(view.data), view.rows, view.cols, view.stride};
}

template <class T>
MatrixView<T> typed(const Matrix& matrix) {
  return {static_cast<T*>(matrix.data), matrix.rows, matrix.cols, matrix.stride};
}

template <class Element>
Element* address_of(const Matrix& matrix, Index row, Index col) {
  return static_cast<Element*>(matrix.data) + row * matrix.stride + col;
}

/// An element as bytes, at any alignment.
template <int Bytes>
struct RawElement {
  std::byte bytes[Bytes];
};

/// Calls `function` with a RawElement of that size, so that it is compiled for each.
template <class Function>
void with_element(int element_bytes, const Function& function) {
  if (element_bytes == 1) function(RawElement<1>{});
  if (element_bytes == 2) function(RawElement<2>{});
  if (element_bytes == 4) function(RawElement<4>{});
  if (element_bytes == 8) function(RawElement<8>{});
  if (element_bytes == 16) function(RawElement<16>{});
}

/// Throws an InputError that names the matrix if it cannot be one.
void require_well_formed(const Matrix& matrix, std::string_view name, int element_bytes);

/// Whether they share a byte. Blocks of one larger matrix may interleave without doing so.
bool overlap(const Matrix& first, const Matrix& second, int element_bytes);

}  // namespace tilewright
