#pragma once

#include <optional>

#include "device/arena.hpp"
#include "device/capture.hpp"
#include "runtime/core/matrix_operation.hpp"
#include "runtime/streaming/streamer.hpp"

namespace tilewright {

/// A configuration that is ready to run, with its kernels, slots and streams in place. The library,
/// the tuner and the benchmark all run this, so what was timed is what ships.
class Executable {
 public:
  /// The configuration must be valid, and a streamed problem must have its limit. Resident
  /// arguments must bring their own scratch.
  Executable(const MatrixOperation& operation, const Problem& problem, const Config& config,
             Device& device, const Placement& placement);
  /// For dense, row-major arguments in the problem's place, which need no scratch of their own.
  Executable(const MatrixOperation& operation, const Problem& problem, const Config& config,
             Device& device);

  /// On resident data this only enqueues. On host data it waits for the stream, and then returns
  /// when all is done.
  void run(const Arguments& arguments, Stream& stream);

  /// There is one only for host data.
  Streamer& streamer() { return streamer_.value(); }

  /// Frees the slots of an executable for host data, and keeps its kernels, streams and staging
  /// buffers.
  void release_slots() { arena_.reset(); }
  /// Must come before the next run. Throws OutOfMemory.
  void allocate_slots();

  /// Makes the graph an owner of the kernels and the table.
  void share_with(const Capture& capture) const;

  /// The device memory that it holds now.
  std::size_t peak_bytes() const {
    return table_->peak_bytes() + (arena_ ? arena_->peak_bytes() : 0);
  }

 private:
  std::byte* allocate(std::size_t bytes);

  const MatrixOperation& operation_;
  Device& device_;
  std::size_t limit_;
  std::shared_ptr<Arena> table_;
  std::optional<Arena> arena_;  ///< For slots, or for scratch of its own.
  Matrix scratch_{};

  std::shared_ptr<const Launch> launch_;
  std::unique_ptr<Plan> plan_;
  std::optional<Streamer> streamer_;
};

}  // namespace tilewright
