#pragma once

#include <memory>

#include "device/stream.hpp"

struct CUevent_st;

namespace tilewright {

/// Orders one stream against all other streams of the current CUDA context, without blocking the
/// host. The driver can do that from CUDA 12.5 on.
class ContextFence {
 public:
  ContextFence();

  /// Whatever is enqueued from now on, on any stream, waits for this stream's work so far.
  void fork(Stream& stream) const;
  /// The stream waits for the work so far of every other.
  void join(Stream& stream) const;

 private:
  std::shared_ptr<CUevent_st> event_;
};

}  // namespace tilewright
