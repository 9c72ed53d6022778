#include "kernels/permute/detail/bank_conflicts.hpp"

#include <algorithm>
#include <array>

namespace tilewright {
namespace {

constexpr int banks = 32;
constexpr int bank_bytes = 4;
constexpr int warp_lanes = 32;
constexpr int sampled_warps = 6;

/// Where a thread finds one element of its word in shared memory, or -1 if it has no word.
int address_of(const TileParams& tiling, int element_bytes, unsigned thread, int part) {
  const TileRows& rows = tiling.out_rows;
  const int per_word = rows.access_bytes / element_bytes;
  const auto lane = static_cast<int>(rows.lanes.take_digit(thread));
  const auto segment = static_cast<int>(rows.segments.take_digit(thread));
  const TilePlace row = place_of(rows.across, thread);
  const Index start = row.global + rows.step * segment * rows.segment_length;
  const int lead =
      per_word > 1 ? 0 : static_cast<int>(start & (rows.alignment - 1)) / element_bytes;
  const int first = lane * per_word - lead;
  if (first < 0 || first + per_word > rows.segment_length) return -1;
  const int column = first + ((part + (lane >> tiling.rotation_shift)) & (per_word - 1));
  return row.shared + segment * rows.segment_shared_stride +
         place_of(tiling.along_out_row, column).shared;
}

}  // namespace

TilePlace place_of(const TileAxes& axes, unsigned index) {
  TilePlace place;
  for (int i = 0; i < axes.count; ++i) {
    const auto digit = static_cast<int>(axes.axis[i].extent.take_digit(index));
    place.global += digit * axes.axis[i].stride;
    place.shared += digit * axes.axis[i].shared_stride;
  }
  return place;
}

double gather_wavefronts(const TileParams& tiling, int element_bytes) {
  // Shared memory serves wide elements to a half or a quarter of a warp at a time.
  const int width = std::max(element_bytes, bank_bytes);
  const int lanes = warp_lanes * bank_bytes / width;
  const bool has_halo = tiling.out_rows.skewed && tiling.out_rows.access_bytes > element_bytes;
  int wavefronts = 0;
  for (int warp = 0; warp < sampled_warps; ++warp) {
    for (int part = 0; part < tiling.out_rows.access_bytes / element_bytes; ++part) {
      // Lanes that read the same word share a pass, and different words of a bank take one each.
      std::array<std::array<int, warp_lanes>, banks> words;
      std::array<int, banks> counts{};
      for (int lane = 0; lane < lanes; ++lane) {
        const int address = address_of(
            tiling, element_bytes, warp * (has_halo ? warp_lanes - 1 : warp_lanes) + lane, part);
        if (address < 0) continue;
        const int bank = address / width % lanes;
        int* const end = words[bank].data() + counts[bank];
        if (std::find(words[bank].data(), end, address / width) == end)
          words[bank][counts[bank]++] = address / width;
      }
      wavefronts += std::ranges::max(counts);
    }
  }
  return static_cast<double>(wavefronts) / sampled_warps;
}

}  // namespace tilewright
