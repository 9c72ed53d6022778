#pragma once

#include <memory>
#include <optional>

#include "tuner/measure/event_clock.hpp"
#include "tuner/measure/sampling.hpp"

namespace tilewright {

/// Takes every timing in the project, so that the tuner, the benchmark and its peers use one
/// method.
class Timer {
 public:
  explicit Timer(Device& device);

  Stream& stream() { return *stream_; }

  /// One warm-up, then samples, each after `reset`. Data on a GPU is timed by CUDA events. Anything
  /// else is timed by the wall clock, because the host's work is part of the job.
  Timing time(const Job& job, Place data, const StoppingRule& rule, const Job& reset = {});
  /// The same with no warm-up, for a job that has just run.
  Timing sample(const Job& job, Place data, const StoppingRule& rule, const Job& reset);
  /// Times several jobs in rounds, in which each takes a turn, so that drift affects all alike. The
  /// stopping rule counts rounds, and applies to the sum of one sample of each job.
  std::vector<Timing> time_in_turn(const std::vector<Job>& jobs, Place data,
                                   const StoppingRule& rule, const Job& reset = {});

  /// With `all_streams`: whether the last `time` found that its job keeps the host longer than the
  /// GPU, and so used the wall clock.
  bool was_host_bound() const { return host_bound_; }

  /// The wall time of a job that does nothing, which grows while other processes keep the GPU busy.
  double empty_job_ms();

  Cache cache = Cache::cold;
  bool all_streams = false;  ///< Count a job's work on every stream, and not only on its own.

 private:
  bool by_events(Place data) const { return events_ && data == Place::device; }
  bool is_host_bound(const Job& job, const Job& reset);
  void synchronize();
  double wall_ms(const Job& job);
  double warm_up_ms(const Job& job, const Job& reset);
  double sample_ms(const Job& job, Place data, const Job& reset);

  Device& device_;
  Memory flush_buffer_;  ///< For the L2 flush. Allocated on first use, as a full GPU has no room.
  std::optional<EventClock> events_;
  std::unique_ptr<Stream> owned_stream_;
  Stream* stream_;
  bool host_bound_ = false;
};

}  // namespace tilewright
