#include "kernels/streaming/pipeline.hpp"

#include <fmt/core.h>

#include <exception>

#include "device/profiler_range.hpp"

namespace tilewright {

Pipeline::Pipeline(std::unique_ptr<Plan> plan, int element_bytes, Launch launch, Device& device,
                   Arena& arena)
    : plan_(std::move(plan)),
      element_bytes_(element_bytes),
      launch_(std::move(launch)),
      handover_(device.create_event()) {
  // One allocation, because the driver rounds each up to 2 MiB.
  std::byte* next = arena.allocate(plan_->peak_bytes());
  for (const std::size_t bytes : plan_->slot_bytes()) {
    slots_.push_back({.data = next});
    next += bytes;
  }
  for (int i = 0; i < plan_->streams(); ++i) {
    streams_.push_back(device.create_stream(fmt::format("tilewright stream {}", i)));
  }
}

void Pipeline::run(const Operands& operands) {
  operands_ = operands;
  std::exception_ptr first_failure;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  attempt([&] { plan_->walk(*this, operands.beta != 0); });
  for (const auto& stream : streams_) attempt([&] { stream->synchronize(); });
  if (first_failure) std::rethrow_exception(first_failure);
}

void Pipeline::upload(const Transfer& step) {
  const ProfilerRange range("upload");
  Stream& stream = *streams_[step.stream];
  copy(acquire(step.tile, stream), host_part(step), stream);
}

void Pipeline::compute(const Compute& step) {
  const ProfilerRange range("compute");
  Stream& stream = *streams_[step.stream];
  launch_({.a = acquire(step.a, stream),
           .b = acquire(step.b, stream),
           .c = acquire(step.c, stream),
           .alpha = operands_.alpha,
           .beta = step.accumulate ? 1 : operands_.beta},
          stream);
}

void Pipeline::download(const Transfer& step) {
  const ProfilerRange range("download");
  Stream& stream = *streams_[step.stream];
  copy(host_part(step), acquire(step.tile, stream), stream);
}

Matrix Pipeline::acquire(const Tile& tile, Stream& stream) {
  if (tile.slot == no_slot) return {};
  Slot& slot = slots_[tile.slot];
  if (slot.last_user != nullptr && slot.last_user != &stream) {
    // A wait holds on to the recording of its moment, so one event serves every handover.
    slot.last_user->record(*handover_);
    stream.wait(*handover_);
  }
  slot.last_user = &stream;
  return {slot.data, tile.rows, tile.cols, tile.stride};
}

Matrix Pipeline::host_part(const Transfer& step) const {
  const Matrix& whole = operands_.*step.operand;
  const Index offset = (step.row * whole.stride + step.col) * element_bytes_;
  return {static_cast<std::byte*>(whole.data) + offset, step.tile.rows, step.tile.cols,
          whole.stride};
}

void Pipeline::copy(const Matrix& to, const Matrix& from, Stream& stream) const {
  const auto bytes = [&](Index count) { return static_cast<std::size_t>(count * element_bytes_); };
  stream.copy({.to = to.data,
               .from = from.data,
               .row_bytes = bytes(to.cols),
               .rows = static_cast<std::size_t>(to.rows),
               .to_pitch = bytes(to.stride),
               .from_pitch = bytes(from.stride)});
}

}  // namespace tilewright
