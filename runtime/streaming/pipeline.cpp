#include "runtime/streaming/pipeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "device/profiler_range.hpp"
#include "io/interrupt.hpp"
#include "io/quantities.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

// Large copies from several streams share a copy engine in time slices, so those streams fall into
// lockstep: all upload, and then all download. A stream for each direction keeps both engines busy.
// Below this size, the events between the streams cost more than that gains.
constexpr std::size_t bytes_for_copy_streams = mib;

struct CutShort {};

Tensor layout_of(const Box& box, const Tensor& whole) {
  return {whole.rank, box.shape, whole.strides};
}

/// The elements from a tensor's lowest address to that of its box.
Index offset_of(const Box& box, const Tensor& whole) {
  Index offset = whole.origin() - layout_of(box, whole).origin();
  for (int i = 0; i < whole.rank; ++i) offset += box.start[i] * whole.strides[i];
  return offset;
}

}  // namespace

void Transport::upload_box(const BoxTransfer& /*transfer*/, Stream& /*stream*/) {
  throw Error("this transport cannot upload a tensor");
}

void Transport::download_box(const BoxTransfer& /*transfer*/, Stream& /*stream*/) {
  throw Error("this transport cannot download a tensor");
}

Pipeline::Pipeline(const Plan& plan, std::byte* memory, LaunchStep launch, Device& device,
                   Meter& meter)
    : plan_(plan), launch_(std::move(launch)), device_(device), meter_(meter) {
  const std::vector<std::size_t> sizes = plan.slot_bytes();
  for (const std::size_t bytes : sizes) slots_.push_back({.bytes = bytes});
  move_slots_to(memory);
  const bool ordered = plan.launches_are_ordered();
  const bool copies_apart =
      plan.streams() > 1 && (ordered || std::ranges::max(sizes) >= bytes_for_copy_streams);
  // Launches that take turns on several streams slow a GPU's copies by up to 6%, even empty ones.
  const bool together = copies_apart && device.info().is_gpu() && plan.launches_are_brief();
  launch_streams_ = together || ordered ? 1 : plan.streams();
  for (int i = 0; i < launch_streams_; ++i) {
    streams_.push_back(device.create_stream(fmt::format("tilewright stream {}", i)));
  }
  if (copies_apart) {
    uploads_ = streams_.emplace_back(device.create_stream("tilewright uploads")).get();
    downloads_ = streams_.emplace_back(device.create_stream("tilewright downloads")).get();
  }
}

void Pipeline::move_slots_to(std::byte* memory) {
  for (Slot& slot : slots_) {
    slot.data = memory;
    memory += slot.bytes;
  }
}

void Pipeline::run(const Arguments& arguments, Transport& transport, Index most_launches) {
  arguments_ = step_arguments_ = arguments;
  transport_ = &transport;
  launches_left_ = most_launches;
  for (Slot& slot : slots_) slot.last_user = nullptr;

  std::exception_ptr first_failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const CutShort&) {
    } catch (...) {
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  attempt([&] { plan_.walk(*this, arguments.reads_output()); });
  attempt([&] { transport.finish(); });
  for (const auto& stream : streams_) attempt([&] { stream->synchronize(); });
  if (first_failure) std::rethrow_exception(first_failure);
}

void Pipeline::upload(const Tile& tile, int stream) {
  if (in_reach(tile)) return;
  const ProfilerRange range("upload");
  Stream& queue = uploads_ != nullptr ? *uploads_ : *streams_[stream];
  acquire(tile, queue);
  arguments_[tile.argument].is_tensor() ? transport_->upload_box(box_transfer(tile), queue)
                                        : transport_->upload(transfer(tile), queue);
  release(tile, queue);
}

void Pipeline::compute(const Compute& step, int stream) {
  if (launches_left_-- == 0) throw CutShort();
  check_for_interrupt();
  const ProfilerRange range("compute");
  Stream& queue = *streams_[stream % launch_streams_];
  Arguments& tiles = step_arguments_;
  tiles.clear();
  for (const Tile& tile : step.tiles)
    tiles.push_back(in_reach(tile) ? in_array(tile) : in_slot(tile));
  const Tile scratch = {.slot = step.scratch_slot};
  tiles.scratch = scratch.slot == no_slot
                      ? Matrix{}
                      : row_of_bytes(slots_[scratch.slot].data, slots_[scratch.slot].bytes);

  for (const Tile& tile : step.tiles) acquire(tile, queue);
  acquire(scratch, queue);
  meter_.time(Stage::compute, plan_.work_in(tiles), queue, [&] { launch_(tiles, queue); });
  for (const Tile& tile : step.tiles) release(tile, queue);
  release(scratch, queue);
}

void Pipeline::download(const Tile& tile, int stream) {
  if (in_reach(tile)) return;
  const ProfilerRange range("download");
  Stream& queue = downloads_ != nullptr ? *downloads_ : *streams_[stream];
  acquire(tile, queue);
  arguments_[tile.argument].is_tensor() ? transport_->download_box(box_transfer(tile), queue)
                                        : transport_->download(transfer(tile), queue);
  release(tile, queue);
}

void Pipeline::acquire(const Tile& tile, Stream& stream) {
  for (int i = 0; tile.slot != no_slot && i < tile.slot_count; ++i) {
    Slot& slot = slots_[tile.slot + i];
    if (slot.last_user != nullptr && slot.last_user != &stream) {
      // The first time that a slot changes streams, the new one waits for all that is enqueued on
      // the old one, which is more than enough. From then on each use records its own end.
      if (!slot.released) {
        slot.released = device_.create_event();
        slot.last_user->record(*slot.released);
      }
      stream.wait(*slot.released);
    }
    slot.last_user = &stream;
  }
}

void Pipeline::release(const Tile& tile, Stream& stream) {
  for (int i = 0; tile.slot != no_slot && i < tile.slot_count; ++i) {
    if (const auto& event = slots_[tile.slot + i].released) stream.record(*event);
  }
}

/// The tile as an argument, whose address and stride are still to be set.
ArrayArgument Pipeline::describe(const Tile& tile) const {
  ArrayArgument part =
      tile.argument == no_argument ? ArrayArgument{{}, *tile.own_type} : arguments_[tile.argument];
  part.rows = tile.rows;
  part.cols = tile.cols;
  part.first_row += tile.row;
  // The call may itself be a step of a file job's plan. If that step reduces, so do all of these.
  if (part.use != Use::reduce) part.use = tile.use;
  return part;
}

ArrayArgument Pipeline::in_array(const Tile& tile) const {
  ArrayArgument part = describe(tile);
  const Index offset =
      part.is_tensor() ? offset_of(tile.box, part.tensor) : offset_of(part, tile.row, tile.col);
  if (part.data != nullptr)
    part.data = static_cast<std::byte*>(part.data) + offset * part.type.bytes;
  if (part.is_tensor()) part.set_tensor(part.data, layout_of(tile.box, part.tensor));
  return part;
}

ArrayArgument Pipeline::in_slot(const Tile& tile) const {
  ArrayArgument part = describe(tile);
  part.data = slots_[tile.slot].data + tile.offset * part.type.bytes;
  part.stride = tile.stride;
  if (part.is_tensor()) part.set_tensor(part.data, layout_of(tile.box, part.tensor).packed());
  return part;
}

TileTransfer Pipeline::transfer(const Tile& tile) const {
  const bool exchanged = arguments_[tile.argument].column_major;
  return {tile.argument, exchanged ? tile.col : tile.row, exchanged ? tile.row : tile.col,
          as_stored(in_array(tile)), as_stored(in_slot(tile))};
}

BoxTransfer Pipeline::box_transfer(const Tile& tile) const {
  const ArrayArgument part = in_array(tile);
  return {tile.argument, part.tensor, offset_of(tile.box, arguments_[tile.argument].tensor),
          part.data, in_slot(tile).data};
}

}  // namespace tilewright
