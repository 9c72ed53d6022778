#pragma once

#include "python/bindings/launch.hpp"
#include "user/streaming/streamed_calls.hpp"

namespace tilewright::bindings {

/// Runs one loaded kernel on arrays of which some are on the host, within one memory limit.
class HostLaunch {
 public:
  /// A limit of 0 is the default one.
  HostLaunch(std::shared_ptr<Loaded> loaded, std::size_t memory_limit);

  bool is_for(const std::shared_ptr<Loaded>& loaded, std::size_t memory_limit) const {
    return loaded == loaded_ && memory_limit == memory_limit_;
  }
  /// Returns when all is done. It needs no GIL.
  void run(const Call& call, Packed& packed, CUstream_st* callers_stream);

 private:
  void stream(const Call& call, const Packed& packed);
  void copy_whole(const Call& call, Packed& packed, CUstream_st* callers_stream);

  std::shared_ptr<Loaded> loaded_;
  std::size_t memory_limit_;
  std::optional<Context> context_;  ///< These two are made for the first call that streams.
  std::optional<StreamedCalls> streamed_;
};

}  // namespace tilewright::bindings
