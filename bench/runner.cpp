#include "bench/runner.hpp"

#include "device/arena.hpp"
#include "device/profiler_range.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr int most_samples = 100'000;

/// Before version 1.8, Google Benchmark could skip a row only as an error.
template <class State>
void skip(State& state, const std::string& reason) {
  if constexpr (requires { state.SkipWithMessage(reason); }) {
    state.SkipWithMessage("skipped: " + reason);
  } else {
    state.SkipWithError(("skipped: " + reason).c_str());
  }
}

}  // namespace

Runner::Runner(DeviceInfo device, std::string configs, double seconds_per_row)
    : device_(std::move(device)), configs_(std::move(configs)), seconds_per_row_(seconds_per_row) {}

void Runner::run(benchmark::State& state, const Operation& operation, const Problem& problem,
                 const Row& row) {
  if (row.on_gpu && !device_.is_gpu()) {
    skip(state, "it needs a GPU, and none was found");
    return;
  }
  try {
    measure(state, operation, problem, row);
  } catch (const OutOfMemory& error) {
    skip(state, std::string("it does not fit: ") + error.what());
  } catch (const InputError& error) {
    skip(state, error.what());
  } catch (const Error& error) {
    failed_ = true;
    state.SkipWithError(error.what());
  }
}

void Runner::measure(benchmark::State& state, const Operation& operation, Problem problem,
                     const Row& row) {
  if (!evaluator_ || evaluator_->device().info().is_gpu() != row.on_gpu) {
    evaluator_.emplace(row.on_gpu ? device_ : describe_device(cpu_device));
    default_limit_ = default_memory_limit(evaluator_->device().free_bytes());
  }
  if (row.name == "cpu") problem.data = Place::device;  // The host's memory is the CPU's own.
  problem = problem.limited_by_default(default_limit_);

  Workload& workload = evaluator_->workload(operation, problem);
  Timer& timer = evaluator_->timer();
  const ProfilerRange range((to_string(problem) + "/" + row.name).c_str());
  const Contender contender =
      row.prepare({operation, problem, workload, evaluator_->device(), timer, configs_});
  if (row.checked) {
    if (const auto fault = workload.check(contender.job, timer.stream()))
      throw Error("wrong result: " + *fault);
  }

  // Under manual time, Google Benchmark would iterate until the measured times add up to its
  // minimum, however long the cache flushes between them take. So its one iteration is our median.
  Timing timing;
  while (state.KeepRunning()) {
    timing = timer.time(contender.job, problem.data,
                        {.noise = 0, .most_samples = most_samples, .seconds = seconds_per_row_},
                        workload.reset());
    state.SetIterationTime(timing.median_ms / 1e3);
  }

  const Work work = operation.work(problem);
  if (work.bytes > 0) state.SetBytesProcessed(static_cast<std::int64_t>(work.bytes));
  if (work.flops > 0 && row.checked)
    state.counters["flops"] = {work.flops, benchmark::Counter::kIsRate};
  state.counters["samples"] = timing.samples;
  state.counters["noise"] = timing.noise();
  if (contender.peak_bytes)
    state.counters["peak_bytes"] = static_cast<double>(contender.peak_bytes());
  if (contender.label) state.SetLabel(contender.label());
}

}  // namespace tilewright
