#include "bench/runner.hpp"

#include "device/arena.hpp"
#include "device/profiler_range.hpp"
#include "io/stopwatch.hpp"
#include "kernels/gemm/detail/workload.hpp"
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

std::string name_of(const Problem& problem, const Row& row) {
  return to_string(problem) + "/" + row.name;
}

Contender checked_contender(const Row& row, const Setting& setting) {
  Contender contender = row.prepare(setting);
  if (!row.checked) return contender;
  Stream& stream = setting.timer.stream();
  const std::optional<std::string> fault = contender.rounds_partial_sums
                                               ? dynamic_cast<GemmWorkload&>(setting.workload)
                                                     .check_within_rounding(contender.job, stream)
                                               : setting.workload.check(contender.job, stream);
  if (fault) throw Error("wrong result: " + *fault);
  return contender;
}

}  // namespace

BenchmarkRunner::BenchmarkRunner(DeviceInfo device, std::string configs, double seconds_per_row)
    : device_(std::move(device)), configs_(std::move(configs)), seconds_per_row_(seconds_per_row) {}

void BenchmarkRunner::run(benchmark::State& state, const Operation& operation,
                          const Problem& problem, const Row& row) {
  if (row.on_gpu && !device_.is_gpu()) {
    skip(state, "it needs a GPU, and none was found");
    return;
  }
  try {
    report(state, operation, problem, row);
  } catch (const OutOfMemory& error) {
    skip(state, std::string("it does not fit: ") + error.what());
  } catch (const InputError& error) {
    skip(state, error.what());
  } catch (const Error& error) {
    failed_ = true;
    state.SkipWithError(error.what());
  }
}

std::optional<double> BenchmarkRunner::milliseconds(const Problem& problem,
                                                    const std::string& row) const {
  const auto found = reported_ms_.find(to_string(problem) + "/" + row);
  return found == reported_ms_.end() ? std::nullopt : std::optional(found->second);
}

void BenchmarkRunner::report(benchmark::State& state, const Operation& operation,
                             const Problem& problem, const Row& row) {
  const std::string name = name_of(problem, row);
  if (!measured_.contains(name)) measure(operation, problem, row);
  const auto [timing, label, peak_bytes, host_ms, counters] = measured_.extract(name).mapped();
  reported_ms_[name] = timing.median_ms;

  // Under manual time, Google Benchmark would iterate until the measured times add up to its
  // minimum, however long the cache flushes between them take. So its one iteration is our median.
  while (state.KeepRunning()) state.SetIterationTime(timing.median_ms / 1e3);

  const Work work = operation.work(problem);
  if (work.bytes > 0) state.SetBytesProcessed(static_cast<std::int64_t>(work.bytes));
  if (work.flops > 0 && row.checked)
    state.counters["flops"] = {work.flops, benchmark::Counter::kIsRate};
  state.counters["samples"] = timing.samples;
  state.counters["noise"] = timing.noise();
  if (peak_bytes) state.counters["peak_bytes"] = static_cast<double>(*peak_bytes);
  if (row.on_gpu && !problem.streamed()) state.counters["host_us"] = 1e3 * host_ms;
  for (const auto& [key, value] : counters) state.counters[key] = value;
  state.SetLabel(label);
}

void BenchmarkRunner::measure(const Operation& operation, const Problem& asked, const Row& row) {
  if (!evaluator_ || evaluator_->device().info().is_gpu() != row.on_gpu) {
    evaluator_.emplace(row.on_gpu ? device_ : describe_device(cpu_device));
    default_limit_ = default_memory_limit(evaluator_->device().free_bytes());
  }
  Problem problem = asked.limited_by_default(default_limit_);
  if (row.name == "cpu") problem.data = Place::device;  // The host's memory is the CPU's own.

  Workload& workload = evaluator_->workload(operation, problem);
  Timer& timer = evaluator_->timer();
  const Setting setting = {operation, problem, workload, evaluator_->device(), timer, configs_};
  const ProfilerRange range(name_of(problem, row).c_str());
  std::vector<std::pair<std::string, Contender>> contenders = {
      {name_of(asked, row), checked_contender(row, setting)}};
  for (const Row& rival : row.in_turn_with) {
    try {
      contenders.emplace_back(name_of(asked, rival), checked_contender(rival, setting));
    } catch (const Error&) {
      // Its own row tries again, and gives the reason.
    }
  }

  std::vector<Job> jobs(contenders.size());
  std::vector<std::vector<double>> host_ms(contenders.size());
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    jobs[i] = [&job = contenders[i].second.job, &samples = host_ms[i]](Stream& stream) {
      const Stopwatch wall;
      job(stream);
      samples.push_back(wall.milliseconds());
    };
  }
  const double seconds = seconds_per_row_ * static_cast<double>(jobs.size());
  const std::vector<Timing> timings = timer.time_in_turn(
      jobs, problem.data, {.noise = 0, .most_samples = most_samples, .seconds = seconds},
      workload.reset());
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    const auto& [name, contender] = contenders[i];
    measured_.emplace(name, Measurement{timings[i], contender.label ? contender.label() : "",
                                        contender.peak_bytes ? std::optional(contender.peak_bytes())
                                                             : std::nullopt,
                                        summarise(host_ms[i]).median_ms, contender.counters});
  }
}

}  // namespace tilewright
