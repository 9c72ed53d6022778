#include "tuner/timer.hpp"

#include "io/stopwatch.hpp"

namespace tilewright {

Timer::Timer(Device& device)
    : flush_bytes_(2 * device.info().l2_bytes),
      flush_buffer_(device.allocate(flush_bytes_, Place::device)) {
  if (device.info().is_gpu()) {
    events_.emplace(device.info());
    owned_stream_ = device.create_stream("tilewright timing");
  }
  // On the CPU, handing the job to another thread would add its wake-up to the figure.
  stream_ = owned_stream_ ? owned_stream_.get() : &device.callers_stream(nullptr);
}

Timing Timer::time(const Job& job, Place data, const StoppingRule& rule) {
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
  const double warm_up_ms = wall_ms();
  if (data != Place::device && warm_up_ms > rule.hopeless_ms)
    return {warm_up_ms, warm_up_ms, warm_up_ms, 1};

  return sample_until(rule, [&] {
    stream().fill(flush_buffer_.get(), 0, flush_bytes_);
    return by_events ? events_->milliseconds(job, stream()) : wall_ms();
  });
}

}  // namespace tilewright
