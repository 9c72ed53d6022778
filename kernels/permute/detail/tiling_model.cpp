#include "kernels/permute/detail/tiling_model.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "runtime/core/matrix.hpp"

// The costs are in bytes that a copy moves in the same time. They are least-squares fits to about
// ten tiles for each of 900 random shapes on an H200, and predict other shapes within about 7%.
namespace tilewright {
namespace {

constexpr int batch = 2;  // As in packed_rows.cuh.

bool loads_words(const TileParams& tiling) { return tiling.in_rows.access_bytes == 4; }

/// Every thread goes through each pass of the stores, whether it has a word there or not.
double issue_time(const ModelledTiling& tile) {
  const TileRows& rows = tile.tiling.out_rows;
  const double passes = divide_up(rows.count, Index{batch} * rows.rows_per_pass);
  const double each = 4.14 + (rows.skewed ? 0.87 : 0) + (tile.element_bytes == 1 ? 0.87 : 0);
  const double tables = 22.4 * (tile.tiling.in_rows.count + rows.count);
  const double time = (tile.threads * (7.76 + passes * each) + tables) / tile.tile_bytes +
                      (loads_words(tile.tiling) ? 0.165 : 0);
  const bool four_fit_an_sm = tile.tiling.shared_bytes <= 56 * 1024;
  return four_fit_an_sm ? time : 1.06 * time;
}

double shared_memory_time(const ModelledTiling& tile) {
  return 0.096 * tile.wavefronts + (tile.tiling.out_rows.skewed ? 0.141 : 0) +
         (loads_words(tile.tiling) ? 0.326 : 0);
}

/// The ends of a segment cost less than those of a row, since one block writes both sides.
double memory_time(const ModelledTiling& tile) {
  const double within_sector = tile.out_alignment < 32 ? 1 : 0;
  const double within_word = tile.out_alignment < 4 ? 1 : 0;
  const double rows = 1 / tile.out_row_bytes;
  const double segments = 1.0 / (tile.tiling.out_rows.segment_length * tile.element_bytes);
  return 1.015 + rows * (8 + 74.5 * within_sector + 62.3 * within_word) +
         (segments - rows) * (29.4 * within_sector + 27.8 * within_word);
}

/// About how many of the GPU's 2 MiB pages the rows lie on.
double pages_of(const TileRows& rows) {
  constexpr double page_bytes = 2 << 20;
  double pages = 1;
  for (const TileAxis& axis : std::span(rows.across.axis, rows.across.count))
    pages *= 1 + (axis.extent.value - 1) * std::min(1.0, std::abs(axis.stride) / page_bytes);
  return pages;
}

/// Where a tile is spread over many pages, output rows that start within a word cost more again,
/// the more and the shorter they are. This factor is fitted to 300 tiles of 100 shapes.
double scattering(const ModelledTiling& tile) {
  const double pages = pages_of(tile.tiling.in_rows) + pages_of(tile.tiling.out_rows);
  if (tile.out_alignment >= 4 || pages <= 128) return 1;
  const double rows = tile.tile_bytes / tile.out_row_bytes;
  return 1 + 0.127 * rows / tile.out_row_bytes;
}

}  // namespace

// The three overlap, so the sum of their fourth powers is a little more than the largest.
double relative_time(const ModelledTiling& tile) {
  return scattering(tile) *
         std::pow(std::pow(issue_time(tile), 4) + std::pow(shared_memory_time(tile), 4) +
                      std::pow(memory_time(tile), 4),
                  0.25);
}

}  // namespace tilewright
