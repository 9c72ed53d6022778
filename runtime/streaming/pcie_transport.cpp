#include "runtime/streaming/pcie_transport.hpp"

#include <algorithm>

#include "io/quantities.hpp"
#include "io/stopwatch.hpp"
#include "runtime/streaming/rectangles.hpp"

namespace tilewright {

constexpr std::size_t longest_short_row = 16 * kib;
// Below these sizes, the cost of each copy or of each row outweighs a pass through staging buffers.
constexpr std::size_t least_direct_copy = 64 * kib;
constexpr std::size_t least_direct_row = 128;

PcieTransport::PcieTransport(const Plan& plan, const PerArgument<Access>& access, Device& device,
                             Meter& meter)
    : plan_(plan), access_(access), device_(device), meter_(meter) {}

void PcieTransport::pin(const Arguments& arguments) {
  for (int index = 0; index < arguments.size(); ++index) {
    const ArrayArgument& matrix = arguments[index];
    const std::size_t bytes = span_bytes(matrix, matrix.type.bytes);
    if (access_[index] != Access::staged || bytes == 0) continue;
    const Stopwatch wall;
    pins_[index] = device_.pin(matrix.data, bytes);
    meter_.add(Stage::pinning, {wall.seconds(), static_cast<double>(bytes)});
  }
}

void PcieTransport::unpin() {
  const Stopwatch wall;
  pins_ = {};
  meter_.add(Stage::pinning, {wall.seconds(), 0});
}

void PcieTransport::upload(const TileTransfer& transfer, Stream& stream) {
  move(Stage::upload, transfer.argument, transfer.slot, transfer.array, stream);
}

void PcieTransport::download(const TileTransfer& transfer, Stream& stream) {
  move(Stage::download, transfer.argument, transfer.array, transfer.slot, stream);
}

void PcieTransport::move(Stage stage, int index, const Matrix& to, const Matrix& from,
                         Stream& stream) {
  const auto bytes = [&](Index count) {
    return static_cast<std::size_t>(count * plan_.budget().arguments[index].type.bytes);
  };
  const Copy copy = {.to = to.data,
                     .from = from.data,
                     .row_bytes = bytes(to.cols),
                     .rows = static_cast<std::size_t>(to.rows),
                     .to_pitch = bytes(to.stride),
                     .from_pitch = bytes(from.stride),
                     .may_cross_gpus = access_[index] == Access::copied};
  const bool gathered = gathers_ && stage == Stage::upload && access_[index] == Access::mapped &&
                        copy.row_bytes <= longest_short_row && copy.row_bytes < copy.from_pitch;
  if (!gathered && (access_[index] != Access::staged || pins_[index])) {
    meter_.time(stage, static_cast<double>(bytes(elements(to))), stream,
                [&] { stream.copy(copy); });
    return;
  }
  stage == Stage::upload ? stager().upload(copy, stream) : stager().download(copy, stream);
}

void PcieTransport::upload_box(const BoxTransfer& transfer, Stream& stream) {
  move_box(Stage::upload, transfer, stream);
}

void PcieTransport::download_box(const BoxTransfer& transfer, Stream& stream) {
  move_box(Stage::download, transfer, stream);
}

void PcieTransport::move_box(Stage stage, const BoxTransfer& transfer, Stream& stream) {
  const Access access = access_[transfer.argument];
  const auto bytes = [size = plan_.budget().arguments[transfer.argument].type.bytes](Index count) {
    return static_cast<std::size_t>(count * size);
  };
  const Index elements = transfer.box.packed().span();
  const Rectangle each = first_rectangle(transfer.box, RowAxis::longest);
  const bool fragmented =
      (each.rows * each.cols < elements && bytes(each.rows * each.cols) < least_direct_copy) ||
      (each.rows > 1 && bytes(each.cols) < least_direct_row);
  const bool is_pinned = access == Access::mapped || pins_[transfer.argument];
  const bool staged = is_pinned ? fragmented : access == Access::staged;

  std::vector<Copy> copies;
  for_each_rectangle(
      transfer.box, staged ? RowAxis::next : RowAxis::longest, [&](const Rectangle& part) {
        std::byte* const array = static_cast<std::byte*>(transfer.array) + bytes(part.array_offset);
        std::byte* const slot = static_cast<std::byte*>(transfer.slot) + bytes(part.slot_offset);
        const bool up = stage == Stage::upload;
        copies.push_back({.to = up ? slot : array,
                          .from = up ? array : slot,
                          .row_bytes = bytes(part.cols),
                          .rows = static_cast<std::size_t>(part.rows),
                          .to_pitch = bytes(up ? part.slot_stride : part.array_stride),
                          .from_pitch = bytes(up ? part.array_stride : part.slot_stride),
                          .may_cross_gpus = access == Access::copied});
      });
  if (staged) {
    stage == Stage::upload ? stager().upload(copies, stream) : stager().download(copies, stream);
    return;
  }
  meter_.time(stage, static_cast<double>(bytes(elements)), stream, [&] {
    for (const Copy& copy : copies) stream.copy(copy);
  });
}

Stager& PcieTransport::stager() {
  if (!stager_)
    stager_.emplace(device_, meter_, std::ranges::max(plan_.slot_bytes()), host_threads());
  return *stager_;
}

void PcieTransport::finish() {
  if (stager_) stager_->finish();
}

}  // namespace tilewright
