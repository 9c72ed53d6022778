#include "runtime/streaming/slab_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace tilewright {
namespace {

constexpr Index resident_alignment = 256;  // What cudaMalloc gives.

Range rows_of_last(const Arguments& arguments) {
  const ArrayArgument& last = arguments[arguments.size() - 1];
  return {last.first_row, last.rows};
}

}  // namespace

SlabPlan::SlabPlan(const Budget& budget, Options options)
    : Plan(budget),
      options_(std::move(options)),
      held_(budget.arguments),
      blocks_(rows_of_last(held_)),
      step_(std::clamp<Index>(options_.blocks_per_slab, 1, std::max<Index>(1, blocks_.count))) {
  options_.blocks_per_slab = step_;
  keep_streams_for(slabs());
}

Index SlabPlan::blocks_within(const Budget& budget, const Options& options, std::size_t bytes) {
  SlabPlan plan(budget, options);
  const auto fits = [&](Index blocks) {
    plan.options_.blocks_per_slab = blocks;
    std::size_t total = 0;
    for (int i = 0; i < plan.count(); ++i) total += plan.cut(i).is_whole() ? 0 : plan.slot_of(i);
    return total <= bytes;
  };
  const auto counts = std::views::iota(Index{1}, plan.blocks_.count + 1);
  return static_cast<Index>(std::ranges::partition_point(counts, fits) - counts.begin());
}

std::size_t SlabPlan::whole_bytes() const {
  std::size_t total = 0;
  for (int i = 0; i < count(); ++i) total += cut(i).is_whole() ? slot_of(i) : 0;
  return total;
}

Range SlabPlan::window(int index, const Range& blocks) const {
  const Index rows = argument(index).rows;
  const Index rows_per_block = cut(index).rows_per_block;
  const Index halo = cut(index).halo;
  if (cut(index).is_whole()) return {0, rows};
  if (blocks.count == 0) return {};
  const Index first = std::clamp<Index>(blocks.first * rows_per_block - halo, 0, rows);
  return {first, std::min(rows, blocks.end() * rows_per_block + halo) - first};
}

void SlabPlan::restrict_to(const Arguments& held, Index step) {
  held_ = held;
  blocks_ = rows_of_last(held);
  step_ = std::clamp<Index>(step, 1, blocks_per_slab());
}

SlabPlan SlabPlan::share(int part, int parts) const {
  const auto start = [&](Index of) {
    return std::min(blocks_.count, divide_up(of * slabs(), parts) * step_);
  };
  SlabPlan own = *this;
  own.blocks_ = {blocks_.first + start(part), start(part + 1) - start(part)};
  return own;
}

Index SlabPlan::largest_window(int index) const {
  const Index rows = argument(index).rows;
  if (cut(index).is_whole()) return rows;
  return std::min(rows, blocks_per_slab() * cut(index).rows_per_block + 2 * cut(index).halo);
}

std::size_t SlabPlan::slot_of(int index) const {
  const bool is_shifted = options_.as_if_resident && !cut(index).is_whole();
  const Index room_to_shift = is_shifted ? resident_alignment / argument(index).type.bytes : 0;
  const Index window = largest_window(index) * argument(index).cols;
  // A bitmap is made of aligned words, and its first and its last may be only partly used.
  const Index bitmap = cut(index).has_bitmap ? window / 8 + 16 : 0;
  return slot_size(index, window + room_to_shift + bitmap);
}

// Stream s has the slots from s * count() on. A whole argument uses only that of stream 0.
std::vector<std::size_t> SlabPlan::slot_bytes() const {
  std::vector<std::size_t> slots;
  for (int stream = 0; stream < streams(); ++stream) {
    for (int i = 0; i < count(); ++i)
      slots.push_back(cut(i).is_whole() && stream > 0 ? 0 : slot_of(i));
  }
  return slots;
}

Traffic SlabPlan::traffic(bool /*reads_output*/) const {
  Traffic all;
  for (int i = 0; i < count() && blocks_.count > 0; ++i) {
    const auto bytes_of = [&](const Range& blocks) {
      return moved(i, static_cast<double>(window(i, blocks).count * argument(i).cols));
    };
    // A halo is uploaded again with each slab that borders on it.
    double bytes = cut(i).halo > 0 ? 0 : bytes_of(blocks_);
    for (Index first = blocks_.first; cut(i).halo > 0 && first < blocks_.end(); first += step_)
      bytes += bytes_of({first, std::min(step_, blocks_.end() - first)});
    const bool up = held_[i].use != Use::write;
    const bool down = held_[i].is_written();
    all.bytes_up += up ? bytes : 0;
    all.bytes_down += down ? bytes : 0;
    all.least_bytes += bytes_of(blocks_) * (up && down ? 2 : 1);
  }
  return all;
}

Arguments SlabPlan::tile_shapes() const {
  Arguments tiles = budget().arguments;
  for (int i = 0; i < count(); ++i) tiles[i].set_matrix(dense(largest_window(i), argument(i).cols));
  return tiles;
}

double SlabPlan::work_in(const Arguments& arguments) const {
  return static_cast<double>(rows_of_last(arguments).count);
}

std::string SlabPlan::describe() const {
  return fmt::format("{} {} of {} {}", slabs(), options_.slab_name, step_, options_.block_name);
}

Tile SlabPlan::tile(int index, const Range& slab, int stream) const {
  const ArrayArgument& held = held_[index];
  const Range rows = window(index, slab);
  const int slot = index + (cut(index).is_whole() ? 0 : stream * count());
  Tile part = {index, rows.first - held.first_row, 0, rows.count, held.cols, slot, held.use};
  if (options_.as_if_resident)
    part.offset = rows.first * held.cols % (resident_alignment / held.type.bytes);
  return part;
}

void SlabPlan::walk(StepSink& sink, bool /*reads_output*/) const {
  int stream = 0;
  for (Index first = blocks_.first; first < blocks_.end(); first += step_) {
    const Range slab = {first, std::min(step_, blocks_.end() - first)};
    Compute step;
    for (int i = 0; i < count(); ++i) step.tiles.push_back(tile(i, slab, stream));

    for (const Tile& part : step.tiles) {
      const bool is_due = !cut(part.argument).is_whole() || slab.first == blocks_.first;
      if (is_due && part.use != Use::write && part.rows > 0) sink.upload(part, stream);
    }
    sink.compute(step, stream);
    for (const Tile& part : step.tiles) {
      const bool is_due = !cut(part.argument).is_whole() || slab.end() == blocks_.end();
      if (is_due && part.use != Use::read && part.rows > 0) sink.download(part, stream);
    }
    stream = (stream + 1) % streams();
  }
}

}  // namespace tilewright
