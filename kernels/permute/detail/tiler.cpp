#include "kernels/permute/detail/tiler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/permute/detail/bank_conflicts.hpp"
#include "kernels/permute/detail/tiling_model.hpp"
#include "runtime/core/alignment.cuh"
#include "runtime/core/matrix.hpp"

namespace tilewright {
namespace {

constexpr int line_bytes = 128;
constexpr int sector_bytes = 32;
constexpr int warp_lanes = 32;
constexpr int vector_bytes = 16;
constexpr int word_bytes = 4;
constexpr int most_shared_bytes = 0xffff;  // The table of columns has 16-bit offsets.
// A longer row would make the table of columns, and each thread's setup, cost more than it saves.
constexpr int longest_packed_row = 256;  // In lanes.

// Both count shared-memory passes (wavefronts) for 128 bytes. The first is how many are hidden
// behind DRAM's time, and the second is the cost of loading words in place of vectors.
constexpr double harmless_wavefronts = 4;
constexpr double word_load_wavefronts = 6;

/// The largest power of two, up to `most`, that divides all the numbers that `bits` is the OR of.
int alignment_of(Index bits, int most) { return static_cast<int>((bits | most) & -(bits | most)); }

void share_rows(TileRows& rows, Index accesses, int threads) {
  rows.lanes = Divisor(std::min<Index>(accesses, threads));
  rows.rows_per_pass = threads / static_cast<int>(rows.lanes.value);
}

/// How many indices of a row's outermost axis go into a segment of at most `longest` elements. The
/// segments are even, and end on a cache line, a sector or a word if they can.
Index segment_extent(Index extent, Index inner, Index longest, int bytes) {
  if (extent * inner <= longest) return extent;
  const Index even = divide_up(extent, divide_up(extent, longest / inner));
  for (const Index boundary : {line_bytes, sector_bytes, word_bytes}) {
    const Index step = boundary / std::gcd(boundary, inner * bytes);
    if (step * inner <= longest)
      return std::min(round_up(even, step), longest / inner / step * step);
  }
  return even;
}

}  // namespace

Tiler::Tiler(const PermuteParams& params, const TilingOptions& options, const BoxCosts& costs)
    : params_(params),
      options_(options),
      bytes_(options.element_bytes),
      in_(TensorOrder::of_input(params)),
      out_(TensorOrder::of_output(params)),
      tile_(choose_box(params, bytes_, options.shared_bytes / bytes_, costs,
                       [this](const Extents& tile) { return fits(tile); })),
      most_packed_lanes_(longest_packed_row) {
  Cut next = Cut::first;
  for (int axis = 0; axis < params.rank; ++axis) {
    if (in_.length[axis] % tile_[axis] != 0) cuts_[axis] = std::exchange(next, Cut::second);
  }
  if (options.gathers()) choose_segments();
}

// The threads take whole rows, so rows of a little over a half or a third of the block would leave
// many idle. Shorter segments may fill it better.
void Tiler::choose_segments() {
  const int skewed_threads = options_.threads - options_.threads / warp_lanes;
  int best = most_packed_lanes_;
  double least = least_time();
  for (int rows_per_pass = 2; rows_per_pass <= 6; ++rows_per_pass) {
    most_packed_lanes_ = std::min(longest_packed_row, skewed_threads / rows_per_pass);
    if (const double time = least_time(); time < least) {
      least = time;
      best = most_packed_lanes_;
    }
  }
  most_packed_lanes_ = best;
}

double Tiler::time_of(const TileParams& tiling, double wavefronts) const {
  if (tiling.shared_bytes > most_shared_bytes) return std::numeric_limits<double>::infinity();
  double tile_bytes = bytes_;
  for (int axis = 0; axis < params_.rank; ++axis)
    tile_bytes *= 1.0 * in_.length[axis] / divide_up(in_.length[axis], tile_[axis]);
  return relative_time({.tiling = tiling,
                        .element_bytes = bytes_,
                        .threads = options_.threads,
                        .tile_bytes = tile_bytes,
                        .out_row_bytes = static_cast<double>(out_.row_length(tile_) * bytes_),
                        .out_alignment = out_.row_alignment(tile_, out_.row_rank(tile_)) * bytes_,
                        .wavefronts = wavefronts});
}

double Tiler::least_time() const {
  return time_of(with({vector_bytes, in_.row_rank(tile_)}), harmless_wavefronts);
}

double Tiler::time_of(const TileParams& tiling) const {
  return time_of(tiling, gather_wavefronts(tiling, bytes_));
}

bool Tiler::fits(const Extents& tile) const {
  const Index elements = std::accumulate(tile.begin(), tile.end(), Index{1}, std::multiplies());
  const Index in_rows = elements / in_.row_length(tile);
  const Index out_rows = elements / out_.row_length(tile);
  const Index tables = (in_rows + out_rows) * Index{sizeof(TileRow)};
  return elements * bytes_ + in_rows * vector_bytes + tables <= options_.shared_bytes;
}

void Tiler::add_axis(TileAxes& axes, const TensorOrder& order, int axis,
                     const Extents& shared) const {
  if (tile_[axis] == 1) return;
  axes.axis[axes.count++] = {Divisor(tile_[axis]), cuts_[axis], static_cast<int>(shared[axis]),
                             order.stride[axis] * bytes_};
}

/// Rows that span that many axes, in one segment each.
TileRows Tiler::rows_of(const TensorOrder& order, int row_rank, const Extents& shared) const {
  const int last = order.axes[row_rank - 1];
  TileRows rows;
  rows.step = order.stride[order.axes[0]] * bytes_;
  rows.cut = cuts_[last];
  rows.inner = rows.count = 1;
  for (int i = 0; i < row_rank - 1; ++i) rows.inner *= static_cast<int>(tile_[order.axes[i]]);
  rows.length = rows.segment_length = rows.inner * static_cast<int>(tile_[last]);
  for (int i = row_rank; i < order.rank; ++i) {
    add_axis(rows.across, order, order.axes[i], shared);
    rows.count *= static_cast<int>(tile_[order.axes[i]]);
  }
  return rows;
}

/// Sets the strides of the shared tile, and returns its size.
Index Tiler::add_input(TileParams& tiling, const Padding& padding, Extents& shared) const {
  const int access = padding.access_bytes;
  const int row_rank = padding.row_rank;
  Index size = bytes_;
  for (int i = 0; i < row_rank; ++i) {
    shared[in_.axes[i]] = size;
    size *= tile_[in_.axes[i]];
  }
  // A row's first access may begin this far before it, and must not reach into the row before.
  const Index starts =
      in_.row_alignment(tile_, row_rank) * bytes_ | bytes_past(params_.in, vector_bytes);
  size += access - alignment_of(starts, access);
  const Index accesses = divide_up(size, access);

  for (int axis = 0, across = 0; axis < params_.rank; ++axis) {
    if (shared[axis] != 0 || tile_[axis] == 1) continue;
    shared[axis] = size + ((in_.stride[axis] * bytes_ - size) & (access - 1)) +
                   Index{padding.extra[across++]} * access;
    size += shared[axis] * (tile_[axis] - 1);
  }
  TileRows& rows = tiling.in_rows = rows_of(in_, row_rank, shared);
  rows.access_bytes = rows.alignment = access;
  share_rows(rows, accesses, options_.threads);
  return size + 2 * Index{access};
}

/// Returns how far into the shared tile the gathers may read.
Index Tiler::add_output(TileParams& tiling, const Extents& shared) const {
  const int access = options_.packed ? std::max(bytes_, word_bytes) : bytes_;
  const int per_word = access / bytes_;
  const int alignment = options_.packed && per_word == 1 ? sector_bytes : access;
  // With skewed rows, each warp loses a lane to the halo if elements are packed into words.
  // Otherwise each row loses a sector's worth of lanes.
  const int skewed_threads = options_.threads - (per_word > 1 ? options_.threads / warp_lanes : 0);
  const int most_lanes =
      std::min(per_word > 1 ? most_packed_lanes_ : options_.threads, skewed_threads) -
      (alignment > access ? alignment / access : 0);
  const Index longest = Index{most_lanes} * per_word;

  int row_rank = 1;
  for (Index length = tile_[out_.axes[0]]; row_rank < out_.row_rank(tile_) && length <= longest;)
    length *= tile_[out_.axes[row_rank++]];
  TileRows& rows = tiling.out_rows = rows_of(out_, row_rank, shared);
  for (int i = 0; i < row_rank; ++i) add_axis(tiling.along_out_row, out_, out_.axes[i], shared);

  const int last = out_.axes[row_rank - 1];
  const Index extent = segment_extent(tile_[last], rows.inner, longest, bytes_);
  rows.segments = Divisor(divide_up(tile_[last], extent));
  rows.segment_length = static_cast<int>(extent) * rows.inner;
  rows.segment_shared_stride = static_cast<int>(extent * shared[last]);
  rows.count *= static_cast<int>(rows.segments.value);

  const Index starts = bytes_past(params_.out, tiling_alignment) |
                       out_.row_alignment(tile_, row_rank) * bytes_ |
                       (extent < tile_[last] ? rows.segment_length * rows.step : 0);
  const int most_lead = alignment - alignment_of(starts, alignment);
  rows.access_bytes = access;
  rows.alignment = alignment;
  rows.skewed = most_lead > 0;
  const Index row_bytes = Index{rows.segment_length} * bytes_;
  if (per_word == 1) {
    share_rows(rows, round_up(row_bytes + most_lead, alignment) / access, options_.threads);
    return 0;
  }
  share_rows(rows, divide_up(row_bytes, access), rows.skewed ? skewed_threads : options_.threads);
  const Index ends = rows.length | out_.length[last] % tile_[last] * rows.inner;
  tiling.has_partial_words = rows.skewed || ends % per_word != 0;

  // The last word of a short last segment gathers from a few columns past the tile.
  if (rows.length % rows.segment_length % per_word == 0) return 0;
  const int past = rows.length % rows.segment_length + per_word - 2;
  Index reach = 0;
  for (int column = past - per_word + 2; column <= std::min(past, rows.segment_length - 1);
       ++column)
    reach = std::max<Index>(reach, place_of(tiling.along_out_row, column).shared);
  reach += Index{rows.segments.value - 1} * rows.segment_shared_stride;
  return reach + place_of(rows.across, rows.count / rows.segments.value - 1).shared +
         2 * Index{vector_bytes};
}

TileParams Tiler::with(const Padding& padding) const {
  TileParams tiling;
  Extents shared{};
  const Index loaded = add_input(tiling, padding, shared);
  const Index tile_bytes = std::max(loaded, add_output(tiling, shared));
  tiling.rotation_shift = padding.rotation_shift;
  constexpr int row_bytes = sizeof(TileRow);
  tiling.column_table_at = (tiling.in_rows.count + tiling.out_rows.count + 2) * row_bytes;
  tiling.tile_at =
      static_cast<int>(round_up(tiling.column_table_at + 2 * tiling.out_rows.segment_length, 128));
  tiling.shared_bytes = tiling.tile_at + static_cast<int>(tile_bytes);
  return tiling;
}

TileParams Tiler::with_best_padding() const {
  const bool gathers = options_.gathers();
  // A rotation starts at the lanes that would otherwise come back to the first lane's bank.
  std::vector<Padding> starts;
  for (int row_rank = in_.row_rank(tile_); row_rank > 0; --row_rank) {
    starts.push_back({options_.packed ? vector_bytes : bytes_, row_rank});
    if (!gathers) continue;
    starts.push_back({vector_bytes, row_rank, {}, bytes_ == 1 ? 3 : 2});
    starts.push_back({word_bytes, row_rank});
    starts.push_back({word_bytes, row_rank, {}, bytes_ == 1 ? 3 : 4});
  }
  // Loads of words take more passes, and shared memory limits the blocks on an SM.
  const auto overhead = [&](const TileParams& tiling) {
    if (tiling.shared_bytes > most_shared_bytes) return std::numeric_limits<double>::infinity();
    return (gathers && tiling.in_rows.access_bytes == word_bytes ? word_load_wavefronts : 0) +
           8.0 * tiling.shared_bytes / options_.shared_bytes;
  };
  Padding best = starts[0];
  double least = std::numeric_limits<double>::infinity();
  // Bank conflicts are not counted for a padding whose overhead alone rules it out.
  const auto cost_of = [&](const Padding& padding) {
    const TileParams tiling = with(padding);
    if (overhead(tiling) + harmless_wavefronts >= least)
      return std::numeric_limits<double>::infinity();
    const double cost =
        overhead(tiling) + std::max(harmless_wavefronts, gather_wavefronts(tiling, bytes_));
    if (cost < least) {
      least = cost;
      best = padding;
    }
    return cost;
  };
  for (Padding padding : starts) {
    double cost = cost_of(padding);
    const int across = std::isinf(cost) ? 0 : std::min(3, with(padding).in_rows.across.count);
    for (int axis = 0; axis < across; ++axis) {
      Padding tried = padding;
      while (++tried.extra[axis] < 8) {
        if (const double other = cost_of(tried); other < cost) {
          cost = other;
          padding = tried;
        }
      }
    }
  }

  TileParams tiling = with(best);
  add_grid(tiling, params_, tile_, cuts_, bytes_);
  tiling.in = static_cast<const unsigned char*>(params_.in);
  tiling.out = static_cast<unsigned char*>(params_.out);
  tiling.in_end = bytes_;
  for (int axis = 0; axis < params_.rank; ++axis) {
    const Index reach = (in_.length[axis] - 1) * in_.stride[axis] * bytes_;
    (reach < 0 ? tiling.in_begin : tiling.in_end) += reach;
  }
  return tiling;
}

}  // namespace tilewright
