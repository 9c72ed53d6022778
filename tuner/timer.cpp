#include "tuner/timer.hpp"

#include "io/stopwatch.hpp"

namespace tilewright {

Timer::Timer(Device& device) : device_(device) {
  if (device.info().is_gpu()) {
    events_.emplace(device.info());
    owned_stream_ = device.create_stream("tilewright timing");
  }
  // On the CPU, handing the job to another thread would add its wake-up to the figure.
  stream_ = owned_stream_ ? owned_stream_.get() : &device.callers_stream(nullptr);
}

Timing Timer::time(const Job& job, Place data, const StoppingRule& rule, const Job& reset) {
  const bool by_events = events_ && data == Place::device;
  const auto wall_ms = [&] {
    stream().synchronize();
    const Stopwatch wall;
    job(stream());
    stream().synchronize();
    return wall.milliseconds();
  };
  // Only a checked job has a rival to be hopeless beside, and so it has run before. On host data,
  // where runs are long, its warm-up can then stand as its one sample.
  if (reset) reset(stream());
  const double warm_up_ms = wall_ms();
  if (data != Place::device && warm_up_ms > rule.hopeless_ms) return summarise({warm_up_ms});

  // Host data reaches a GPU only over the link, so its L2 has nothing to offer the next run.
  const std::size_t flush_bytes =
      cache == Cache::warm || (events_ && !by_events) ? 0 : 2 * device_.info().l2_bytes;
  if (flush_bytes > 0 && !flush_buffer_)
    flush_buffer_ = device_.allocate(flush_bytes, Place::device);
  return sample_until(rule, [&] {
    if (reset) reset(stream());
    if (flush_bytes > 0) stream().fill(flush_buffer_.get(), 0, flush_bytes);
    return by_events ? events_->milliseconds(job, stream()) : wall_ms();
  });
}

}  // namespace tilewright
