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
  job(stream());
  stream().synchronize();
  return sample_until(rule, [&] {
    stream().fill(flush_buffer_.get(), 0, flush_bytes_);
    if (events_ && data == Place::device) return events_->milliseconds(job, stream());
    stream().synchronize();
    const Stopwatch wall;
    job(stream());
    stream().synchronize();
    return wall.milliseconds();
  });
}

}  // namespace tilewright
