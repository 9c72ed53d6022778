// Arithmetic on untyped matrices, for the host.
#pragma once

#include <cstddef>
#include <string_view>

#include "kernels/operands.cuh"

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

/// Throws an InputError that names the matrix if it cannot be one.
void require_well_formed(const Matrix& matrix, std::string_view name, int element_bytes);

/// Whether they share a byte. Blocks of one larger matrix may interleave without doing so.
bool overlap(const Matrix& first, const Matrix& second, int element_bytes);

}  // namespace tilewright
