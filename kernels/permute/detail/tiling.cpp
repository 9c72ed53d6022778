#include "kernels/permute/detail/tiling.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "kernels/permute/detail/bank_conflicts.hpp"
#include "runtime/core/alignment.cuh"
#include "runtime/core/matrix.hpp"

namespace tilewright {
namespace {

constexpr int vector_bytes = 16;
constexpr int word_bytes = 4;
constexpr int most_tile_bytes = 0xffff;  // The table of columns has 16-bit offsets.
constexpr int no_rotation = 31;

/// How the input's rows lie in shared memory.
struct Padding {
  int access_bytes;
  std::array<int, most_permute_axes> extra{};  ///< In accesses, for each axis across the rows.
  int rotation_shift = no_rotation;
};

class Tiler {
 public:
  Tiler(const PermuteParams& params, const TilingOptions& options)
      : params_(params),
        options_(options),
        bytes_(options.element_bytes),
        in_(TensorOrder::of_input(params)),
        out_(TensorOrder::of_output(params)),
        tile_(choose_box(params, bytes_, options.shared_bytes / bytes_, options.costs,
                         [this](const Extents& tile) { return fits(tile); })) {
    Cut next = Cut::first;
    for (int axis = 0; axis < params.rank; ++axis) {
      if (in_.length[axis] % tile_[axis] != 0) cuts_[axis] = std::exchange(next, Cut::second);
    }
  }

  TileParams with_best_padding() const;

 private:
  bool fits(const Extents& tile) const;
  TileParams with(const Padding& padding) const;
  void add_grid(TileParams& tiling) const;
  Index add_input(TileParams& tiling, const Padding& padding, Extents& shared) const;
  void add_output(TileParams& tiling, const Extents& shared) const;
  TileRows rows_of(const TensorOrder& order, int row_rank, const Extents& shared) const;
  void add_axis(TileAxes& axes, const TensorOrder& order, int axis, const Extents& shared) const;
  void share_rows(TileRows& rows, Index accesses) const;

  const PermuteParams& params_;
  const TilingOptions& options_;
  int bytes_;
  TensorOrder in_;
  TensorOrder out_;
  Extents tile_;
  std::array<Cut, most_permute_axes> cuts_{};
};

/// The largest power of two, up to `most`, that divides all the numbers that `bits` is the OR of.
int alignment_of(Index bits, int most) { return static_cast<int>((bits | most) & -(bits | most)); }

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

void Tiler::share_rows(TileRows& rows, Index accesses) const {
  const Index passes = divide_up(accesses, options_.threads);
  rows.lanes = Divisor(passes > 1 ? options_.threads : accesses);
  rows.rows_per_pass = options_.threads / static_cast<int>(rows.lanes.value);
}

/// Sets the strides of the shared tile, and returns its size.
Index Tiler::add_input(TileParams& tiling, const Padding& padding, Extents& shared) const {
  const int access = padding.access_bytes;
  const int row_rank = in_.row_rank(tile_);
  Index size = bytes_;
  for (int i = 0; i < row_rank; ++i) {
    shared[in_.axes[i]] = size;
    size *= tile_[in_.axes[i]];
  }
  // A row's first access may begin this far before it, and must not reach into the row before.
  const Index starts = in_.row_alignment(tile_) * bytes_ | bytes_past(params_.in, vector_bytes);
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
  share_rows(rows, accesses);
  return size + 2 * Index{access};
}

void Tiler::add_output(TileParams& tiling, const Extents& shared) const {
  const int access = options_.packed ? std::max(bytes_, word_bytes) : bytes_;
  // Warps that start on a sector write whole sectors.
  const int alignment = options_.packed && bytes_ >= word_bytes ? std::max(bytes_, options_.sector) : access;
  const Index address = bytes_past(params_.out, tiling_alignment);
  const bool aligned = alignment_of(out_.row_alignment(tile_) * bytes_ | address, alignment) == alignment;
  Index longest = std::min(options_.threads, options_.segment_words) * access / bytes_;

  for (bool again = !aligned;; again = true) {
    if (again) longest -= alignment / bytes_;
    int row_rank = 1;
    Index inner = 1;
    for (; row_rank < out_.row_rank(tile_) && inner * tile_[out_.axes[row_rank - 1]] <= longest;
         ++row_rank)
      inner *= tile_[out_.axes[row_rank - 1]];
    TileRows& rows = tiling.out_rows = rows_of(out_, row_rank, shared);

    const int last = out_.axes[row_rank - 1];
    Index extent = divide_up(tile_[last], divide_up(tile_[last], longest / inner));
    for (const Index boundary : {128, 32, word_bytes}) {
      const Index step = boundary / std::gcd(boundary, inner * bytes_);
      if (extent == tile_[last] || step * inner > longest) continue;
      extent = std::min(round_up(extent, step), longest / inner / step * step);
      break;
    }
    extent = std::min(extent, tile_[last]);
    rows.segments = Divisor(divide_up(tile_[last], extent));
    rows.segment_length = static_cast<int>(extent * inner);
    rows.segment_shared_stride = static_cast<int>(extent * shared[last]);
    rows.count *= static_cast<int>(rows.segments.value);
    rows.access_bytes = access;
    rows.alignment = alignment;

    Index within = rows.segments.value > 1 ? rows.segment_length * rows.step : 0;
    for (int i = 0; i < rows.across.count; ++i) within |= rows.across.axis[i].stride;
    rows.skewed = alignment_of(within, alignment) < alignment;
    const int start = alignment_of(within | address | out_.row_alignment(tile_) * bytes_, alignment);
    const Index lanes = round_up(Index{rows.segment_length} * bytes_ + alignment - start,
                                 start < alignment ? alignment : access) / access;
    if (lanes > options_.threads) continue;
    share_rows(rows, lanes);
    const Index ends = Index{rows.length} | out_.length[last] % tile_[last] * inner;
    tiling.has_partial_words = start < access || ends * bytes_ % access != 0;
    for (int i = 0; i < row_rank; ++i) add_axis(tiling.along_out_row, out_, out_.axes[i], shared);
    return;
  }
}

void Tiler::add_grid(TileParams& tiling) const {
  std::array<bool, most_permute_axes> taken{};
  for (int axis = 0; axis < params_.rank; ++axis) taken[axis] = tile_[axis] == in_.length[axis];
  const auto take = [&](int axis) {
    taken[axis] = true;
    const Index tiles = divide_up(in_.length[axis], tile_[axis]);
    tiling.grid[tiling.grid_rank++] = {Divisor(tiles), cuts_[axis],
                                       static_cast<int>(in_.length[axis] % tile_[axis]),
                                       tile_[axis] * in_.stride[axis] * bytes_,
                                       tile_[axis] * out_.stride[axis] * bytes_};
    tiling.blocks *= tiles;
  };
  const auto next_of = [&](const TensorOrder& order) {
    for (int i = 0; i < order.rank; ++i) if (!taken[order.axes[i]]) return order.axes[i];
    return -1;
  };
  tiling.blocks = 1;
  const int o = options_.order;
  for (int n = 0; next_of(out_) >= 0; ++n) {
    const int a = next_of(out_), b = next_of(in_);
    const Index ro = out_.stride[a] * tile_[a] * bytes_, ri = std::abs(in_.stride[b]) * tile_[b] * bytes_;
    bool input = o == 1;
    if (o == 2) input = n == 1;
    if (o == 3) input = ri * 4 < ro;
    if (o == 4) input = n == 0;
    if (o == 5) input = ri < 2048 && ro >= 2048;
    if (o == 6) input = ri < ro;
    if (o == 7) input = ri < 1024 && (ro >= 1024 && n > 0);
    take(input ? b : a);
  }
}

TileParams Tiler::with(const Padding& padding) const {
  TileParams tiling;
  Extents shared{};
  const Index tile_bytes = add_input(tiling, padding, shared);
  add_output(tiling, shared);
  tiling.rotation_shift = padding.rotation_shift;
  constexpr int row_bytes = sizeof(TileRow);
  tiling.out_table_at = tiling.in_rows.count * row_bytes;
  tiling.column_table_at = tiling.out_table_at + tiling.out_rows.count * row_bytes;
  tiling.tile_at =
      static_cast<int>(round_up(tiling.column_table_at + 2 * tiling.out_rows.segment_length, 128));
  tiling.shared_bytes = tiling.tile_at + static_cast<int>(tile_bytes);
  return tiling;
}

/// Tries a few paddings of each axis in turn, and keeps what gives the fewest bank conflicts.
TileParams Tiler::with_best_padding() const {
  const bool gathers = options_.packed && bytes_ < word_bytes;
  std::vector<Padding> starts = {{options_.packed ? vector_bytes : bytes_}};
  if (gathers) {
    starts.push_back({vector_bytes, {}, bytes_ == 1 ? 3 : 2});
    starts.push_back({word_bytes});
    starts.push_back({word_bytes, {}, bytes_ == 1 ? 3 : 4});
    if (options_.access) std::erase_if(starts, [&](auto& p) { return p.access_bytes != options_.access; });
  }
  const auto cost_of = [&](const Padding& padding) {
    const TileParams tiling = with(padding);
    if (tiling.shared_bytes - tiling.tile_at > most_tile_bytes) return 1e9;
    // Loads of words take about three more passes, and shared memory limits the blocks on an SM.
    return gather_wavefronts(tiling, bytes_) +
           (gathers && padding.access_bytes == word_bytes ? 3 : 0) +
           8.0 * tiling.shared_bytes / options_.shared_bytes;
  };
  const int across = std::min(3, with(starts[0]).in_rows.across.count);
  Padding best = starts[0];
  double least = std::numeric_limits<double>::infinity();
  for (Padding padding : starts) {
    double cost = cost_of(padding);
    for (int axis = 0; axis < across; ++axis) {
      Padding tried = padding;
      while (++tried.extra[axis] < 8) {
        if (const double other = cost_of(tried); other < cost) {
          cost = other;
          padding = tried;
        }
      }
    }
    if (cost < least) {
      least = cost;
      best = padding;
    }
  }

  TileParams tiling = with(best);
  options_.conflicts = gather_wavefronts(tiling, bytes_);
  add_grid(tiling);
  tiling.in = static_cast<const unsigned char*>(params_.in);
  tiling.out = static_cast<unsigned char*>(params_.out);
  tiling.in_end = bytes_;
  for (int axis = 0; axis < params_.rank; ++axis) {
    const Index reach = (in_.length[axis] - 1) * in_.stride[axis] * bytes_;
    (reach < 0 ? tiling.in_begin : tiling.in_end) += reach;
  }
  return tiling;
}

}  // namespace

TileParams tile_for_gpu(const PermuteParams& params, const TilingOptions& options) {
  return params.elements() == 0 ? TileParams() : Tiler(params, options).with_best_padding();
}

const TileParams& TilingCache::tiling_of(const PermuteParams& params) {
  constexpr std::size_t most_known = 1024;
  Key key = {bytes_past(params.in, tiling_alignment), bytes_past(params.out, tiling_alignment)};
  for (int i = 0; i < params.rank; ++i) {
    const auto& [length, in_stride, out_stride] = params.axis[i];
    std::ranges::copy(std::array{length, in_stride, out_stride}, &key[2 + 3 * i]);
  }
  auto found = known_.find(key);
  if (found == known_.end()) {
    if (known_.size() == most_known) known_.clear();
    found = known_.emplace(key, tile_for_gpu(params, options_)).first;
  }
  found->second.in = static_cast<const unsigned char*>(params.in);
  found->second.out = static_cast<unsigned char*>(params.out);
  return found->second;
}

}  // namespace tilewright
