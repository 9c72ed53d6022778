#include "tuner/measure/timer.hpp"

#include <algorithm>

#include "io/stopwatch.hpp"

namespace tilewright {
namespace {

// When two kernels alternate at every sample, one of them takes about 0.6 us longer than it does
// alone, and chance decides which. That would settle a comparison of short kernels, so those take
// several samples in a row.
constexpr double short_ms = 0.1;
constexpr int samples_in_a_short_turn = 8;

}  // namespace

Timer::Timer(Device& device) : device_(device) {
  if (device.info().is_gpu()) {
    events_.emplace(device);
    owned_stream_ = device.create_stream("tilewright timing");
  }
  // On the CPU, handing the job to another thread would add its wake-up to the figure.
  stream_ = owned_stream_ ? owned_stream_.get() : &device.callers_stream(nullptr);
}

Timing Timer::time(const Job& job, Place data, const StoppingRule& rule, const Job& reset) {
  // Pruning applies only to a job that has been checked, and so has run before. On host data, where
  // runs are long, its warm-up can therefore count as its one sample.
  const double first_ms = warm_up_ms(job, reset);
  host_bound_ = all_streams && by_events(data) && is_host_bound(job, reset);
  if (data != Place::device && first_ms > rule.prune_above_ms) return summarise({first_ms});
  return sample(job, data, rule, reset);
}

Timing Timer::sample(const Job& job, Place data, const StoppingRule& rule, const Job& reset) {
  return sample_until(rule, [&] { return sample_ms(job, data, reset); });
}

std::vector<Timing> Timer::time_in_turn(const std::vector<Job>& jobs, Place data,
                                        const StoppingRule& rule, const Job& reset) {
  for (const Job& job : jobs) warm_up_ms(job, reset);
  std::vector<std::vector<double>> samples(jobs.size());
  bool any_is_short = false;
  sample_until(rule, [&] {
    const int count = any_is_short ? samples_in_a_short_turn : 1;
    double round_ms = 0;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      for (int sample = 0; sample < count; ++sample)
        samples[i].push_back(sample_ms(jobs[i], data, reset));
      round_ms += samples[i].back();
      any_is_short |= by_events(data) && samples[i].back() < short_ms;
    }
    return round_ms;
  });
  std::vector<Timing> timings(jobs.size());
  std::ranges::transform(samples, timings.begin(), summarise);
  return timings;
}

// Events leave out what the host does before its work is enqueued. That is right for a launch, but
// not for code that computes on the host or waits for the GPU. One slow call may be chance, so it
// takes two.
bool Timer::is_host_bound(const Job& job, const Job& reset) {
  constexpr double launches_ms = 0.1;
  for (int run = 0; run < 2; ++run) {
    if (reset) reset(stream());
    const double gpu_ms = events_.value().milliseconds(job, stream(), true);
    if (events_.value().host_milliseconds() <= gpu_ms + launches_ms) return false;
  }
  return true;
}

double Timer::empty_job_ms() {
  const Stopwatch wall;
  if (events_) events_->milliseconds([](Stream&) {}, stream(), false);
  return wall.milliseconds();
}

void Timer::synchronize() {
  stream().synchronize();
  if (all_streams) device_.synchronize();
}

double Timer::wall_ms(const Job& job) {
  synchronize();
  const Stopwatch wall;
  job(stream());
  synchronize();
  return wall.milliseconds();
}

double Timer::warm_up_ms(const Job& job, const Job& reset) {
  if (reset) reset(stream());
  return wall_ms(job);
}

double Timer::sample_ms(const Job& job, Place data, const Job& reset) {
  if (reset) reset(stream());
  // Host data reaches the GPU over PCIe on every run, so there is no need to flush L2 for it.
  const std::size_t flush_bytes =
      cache == Cache::warm || (events_ && !by_events(data)) ? 0 : 2 * device_.info().l2_bytes;
  if (flush_bytes > 0) {
    if (!flush_buffer_) flush_buffer_ = device_.allocate(flush_bytes, Place::device);
    stream().fill(flush_buffer_.get(), 0, flush_bytes);
  }
  return by_events(data) && !host_bound_ ? events_->milliseconds(job, stream(), all_streams)
                                         : wall_ms(job);
}

}  // namespace tilewright
