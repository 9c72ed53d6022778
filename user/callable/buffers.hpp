#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "tilewright/callable.hpp"

namespace tilewright {

struct BufferTolerance {
  double relative = 0;
  double absolute = 0;
};

/// The caller's own memory while a callable is tuned on it. Every function first waits for the
/// whole device, since the callable may have used any stream.
class CallableBuffers {
 public:
  using Contents = std::vector<std::vector<std::byte>>;  ///< For each buffer.

  /// Keeps a copy of the present contents on the host.
  CallableBuffers(std::vector<Buffer> buffers, std::vector<BufferTolerance> tolerances,
                  bool unchecked, Device& device);

  /// Of the inputs and the tolerances.
  std::string hash() const;
  Contents read() const;
  /// What a run starts from: the first contents, but NaN bytes in each pure output.
  const Contents& start() const { return start_; }

  /// Where `expected` has a NaN or the integer -1, a run could skip that write unnoticed.
  /// `run_again` shows which of those the reference writes, and they then start as other bytes.
  void expose_skipped_writes(const Contents& expected, const std::function<Contents()>& run_again);

  /// Writes `start` into the outputs, and into any input that `fault_in` has found changed.
  void prepare_run();
  /// Gives the caller the first contents back.
  void restore();

  /// What is wrong with `actual`, if anything.
  std::optional<std::string> fault_in(const Contents& actual, const Contents& expected);

 private:
  void write(const Contents& contents, bool inputs_too);

  std::vector<Buffer> buffers_;
  std::vector<BufferTolerance> tolerances_;  ///< For each buffer.
  bool unchecked_;
  Device& device_;
  Contents first_;
  Contents start_;
  bool inputs_changed_ = false;
};

}  // namespace tilewright
