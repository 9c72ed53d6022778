#pragma once

#include <optional>

#include "kernels/matrix_operation.hpp"
#include "kernels/streaming/pipeline.hpp"

namespace tilewright {

/// A configuration made ready: its kernel loaded and, for host data, its slots and streams in
/// place. The library, the tuner and the benchmark all run this, so what was timed is what ships.
class Routine {
 public:
  /// The configuration must be valid, and a streamed problem must have its limit.
  Routine(const MatrixOperation& operation, const Problem& problem, const Config& config,
          Device& device);

  /// On resident data this only enqueues. On host data it waits for the stream, and then returns
  /// when all is done.
  void run(const Operands& operands, Stream& stream);

  std::size_t peak_bytes() const { return arena_.peak_bytes(); }

 private:
  Launch launch_;
  Arena arena_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace tilewright
