#include "runtime/streaming/stager.hpp"

#include <algorithm>
#include <exception>
#include <span>
#include <utility>

#include "io/quantities.hpp"
#include "runtime/streaming/host_copy.hpp"

namespace tilewright {
namespace {

constexpr std::size_t largest_buffer = 4 * mib;  // Copies of this size saturate PCIe.
constexpr std::size_t bytes_worth_a_thread = 32 * kib;

double bytes_in(const Copy& copy) { return static_cast<double>(copy.rows * copy.row_bytes); }

/// Pieces of copies that pass through one buffer, where they lie end to end.
struct Batch {
  std::vector<Copy> pieces;
  Copy crossing;  ///< All of them as one copy. Its side on the host is still to be set.
};

/// `pitch` and `start` are those of a copy's side on the device.
template <class Start>
std::vector<Batch> batches_of(std::span<const Copy> copies, std::size_t buffer_bytes,
                              Start Copy::*start, std::size_t Copy::*pitch) {
  const auto size = [](const Copy& copy) { return copy.rows * copy.row_bytes; };
  const auto is_dense = [&](const Copy& copy) {
    return copy.rows == 1 || copy.*pitch == copy.row_bytes;
  };
  const auto can_join = [&](const Copy& first, const Copy& second) {
    return is_dense(first) && is_dense(second) && size(first) + size(second) <= buffer_bytes &&
           static_cast<const std::byte*>(first.*start) + size(first) == second.*start;
  };
  std::vector<Batch> batches;
  for (const Copy& copy : copies) {
    for_each_piece(copy, buffer_bytes, [&](const Copy& piece) {
      if (batches.empty() || !can_join(batches.back().crossing, piece)) {
        batches.push_back({{piece}, piece});
        return;
      }
      auto& [pieces, crossing] = batches.back();
      pieces.push_back(piece);
      crossing = {crossing.to, crossing.from, size(crossing) + size(piece)};
    });
  }
  return batches;
}

}  // namespace

Stager::Stager(Device& device, Meter& meter, std::size_t largest_copy, int cores)
    : meter_(meter),
      buffer_bytes_(std::clamp(largest_copy, 4 * kib, largest_buffer)),
      pool_(std::clamp(static_cast<int>(buffer_bytes_ / bytes_worth_a_thread), 1, cores)) {
  memory_ = device.allocate((up_.size() + down_.size()) * buffer_bytes_, Place::pinned);
  std::byte* next = memory_.get();
  for (const std::span<Buffer> ring : {std::span<Buffer>(up_), std::span<Buffer>(down_)}) {
    for (Buffer& buffer : ring) {
      buffer.data = std::exchange(next, next + buffer_bytes_);
      buffer.crossed = device.create_event();
    }
  }
}

template <class Condition>
void Stager::work_until(const Condition& condition) {
  for (empty_arrivals(); !condition(); empty_arrivals()) {
    if (!pool_.help()) std::this_thread::yield();
  }
}

void Stager::upload(std::span<const Copy> copies, Stream& stream) {
  // The threads fill the next buffers while this one sends the oldest off.
  for (const Batch& batch : batches_of(copies, buffer_bytes_, &Copy::to, &Copy::to_pitch)) {
    if (filling_.size() == up_.size() / 2) send_oldest(stream);
    Buffer& buffer = up_[uploads_++ % up_.size()];
    work_until([&] { return buffer.crossed->reached(); });
    buffer.crossing = batch.crossing;
    buffer.crossing.from = buffer.data;
    buffer.crossing.from_pitch = batch.crossing.row_bytes;
    std::byte* next = buffer.data;
    for (Copy gather : batch.pieces) {
      gather.to = std::exchange(next, next + gather.rows * gather.row_bytes);
      gather.to_pitch = gather.row_bytes;
      pool_.submit(gather, buffer.pending);
    }
    filling_.push_back(&buffer);
  }
  while (!filling_.empty()) send_oldest(stream);
}

void Stager::send_oldest(Stream& stream) {
  Buffer& buffer = *filling_.front();
  work_until([&] { return buffer.pending == 0; });
  filling_.pop_front();
  meter_.time(Stage::upload, bytes_in(buffer.crossing), stream,
              [&] { stream.copy(buffer.crossing); });
  stream.record(*buffer.crossed);
}

void Stager::download(std::span<const Copy> copies, Stream& stream) {
  for (Batch& batch : batches_of(copies, buffer_bytes_, &Copy::from, &Copy::from_pitch)) {
    Buffer& buffer = down_[downloads_++ % down_.size()];
    work_until([&] { return std::ranges::count(arriving_, &buffer) == 0 && buffer.pending == 0; });
    buffer.crossing = batch.crossing;
    buffer.crossing.to = buffer.data;
    buffer.crossing.to_pitch = batch.crossing.row_bytes;
    buffer.scatters = std::move(batch.pieces);
    const std::byte* next = buffer.data;
    for (Copy& scatter : buffer.scatters) {
      scatter.from = std::exchange(next, next + scatter.rows * scatter.row_bytes);
      scatter.from_pitch = scatter.row_bytes;
    }
    meter_.time(Stage::download, bytes_in(buffer.crossing), stream,
                [&] { stream.copy(buffer.crossing); });
    stream.record(*buffer.crossed);
    arriving_.push_back(&buffer);
  }
}

void Stager::empty_arrivals() {
  for (; !arriving_.empty() && arriving_.front()->crossed->reached(); arriving_.pop_front()) {
    Buffer& buffer = *arriving_.front();
    for (const Copy& scatter : buffer.scatters) pool_.submit(scatter, buffer.pending);
  }
}

void Stager::finish() {
  std::exception_ptr failure;
  try {
    work_until([&] { return arriving_.empty(); });
  } catch (...) {
    failure = std::current_exception();
  }
  filling_.clear();
  arriving_.clear();
  const auto idle = [](const Buffer& buffer) { return buffer.pending == 0; };
  work_until([&] { return std::ranges::all_of(up_, idle) && std::ranges::all_of(down_, idle); });
  meter_.add(Stage::staging, pool_.take_load());
  if (failure) std::rethrow_exception(failure);
}

}  // namespace tilewright
