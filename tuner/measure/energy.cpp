#include "tuner/measure/energy.hpp"

#include <atomic>
#include <cmath>
#include <thread>

#include "io/stopwatch.hpp"

namespace tilewright {
namespace {

// The step in which the runs begin is partly idle, so it is passed over.
constexpr std::size_t warm_up_steps = 1;
constexpr double patience_seconds = 5;
constexpr double batch_seconds = 0.005;  // Long enough to hide the gap at each synchronisation.

struct Step {
  double second;
  double joules;
};

std::vector<Step> watch(const std::function<double()>& counter, std::size_t count,
                        const std::stop_token& stop) {
  const Stopwatch wall;
  std::vector<Step> steps;
  Step last = {0, counter()};
  while (steps.size() < count && wall.seconds() < last.second + patience_seconds &&
         !stop.stop_requested()) {
    std::this_thread::sleep_for(std::chrono::microseconds(500));
    if (const double joules = counter(); joules > last.joules)
      last = steps.emplace_back(Step{wall.seconds(), joules});
  }
  return steps;
}

}  // namespace

EnergyReading measure_energy(const std::function<double()>& counter, const Job& job, Stream& stream,
                             int steps) {
  const std::size_t count = warm_up_steps + steps + 1;
  std::vector<Step> seen;
  std::atomic<bool> done = false;
  const std::jthread watcher([&](const std::stop_token& stop) {
    seen = watch(counter, count, stop);
    done = true;
  });

  const Stopwatch wall;
  double runs = 0;
  int batch = 1;
  do {
    const Stopwatch batch_wall;
    for (int run = 0; run < batch; ++run) job(stream);
    stream.synchronize();
    runs += batch;
    if (batch_wall.seconds() < batch_seconds) batch *= 2;
  } while (!done);
  const double seconds_per_run = wall.seconds() / runs;

  if (seen.size() < count) throw Error("the GPU's energy counter does not advance");
  const Step& first = seen[warm_up_steps];
  const double watts = (seen.back().joules - first.joules) / (seen.back().second - first.second);
  return {watts * seconds_per_run, watts};
}

}  // namespace tilewright
