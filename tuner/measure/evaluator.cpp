#include "tuner/measure/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/profiler_range.hpp"
#include "io/stopwatch.hpp"
#include "tilewright/error.hpp"
#include "tuner/measure/energy.hpp"
#include "tuner/measure/finals.hpp"
#include "tuner/measure/repeats.hpp"

namespace tilewright {
namespace {

// The tests also run the built-in variants under a race checker, so they need fewer repeats here.
Repeats repeats_for(const Problem& problem) {
  return problem.is_users() ? Repeats(4, 1000, 0.4) : Repeats(1, 100, 0.02);
}

// How many steps of the energy counter a reading spans. Each takes about 0.1 s.
constexpr int energy_steps_in_a_search = 2;
constexpr int energy_steps_in_a_final = 6;

// On host data, a search needs only enough samples to find the finalists.
constexpr int samples_of_a_challenger = 3;
constexpr double first_launch_ms = 10;

/// Thrown from inside a timing or a verification to end it at the first wrong result.
struct WrongResult : std::exception {
  WrongResult(const Config& config, const std::string& reason)
      : evaluation{.config = config, .status = Status::incorrect, .reason = reason} {}

  Evaluation evaluation;
};

void require_right(const std::optional<std::string>& fault, const Config& config,
                   std::string_view when = "") {
  if (fault) throw WrongResult(config, *fault + std::string(when));
}

}  // namespace

Evaluator::Evaluator(const DeviceInfo& device)
    : device_(open_device(device)), scope_(device), timer_(*device_) {}

Workload& Evaluator::workload(const Operation& operation, const Problem& problem) {
  if (!workload_ || problem != loaded_) {
    workload_.reset();  // Free the old problem first, so that the two never need memory at once.
    workload_ = operation.workload(problem, *device_);
    loaded_ = problem;
    reset_joules_.reset();
    timer_.all_streams = workload_->may_use_any_stream();
  }
  return *workload_;
}

Evaluation Evaluator::evaluate(const Operation& operation, const Problem& problem,
                               const Config& config, const StoppingRule& rule) {
  Workload& buffers = workload(operation, problem);
  const ProfilerRange range((to_string(problem) + " " + to_string(config)).c_str());
  Job job;
  try {
    job = buffers.job(config);
  } catch (const InputError& error) {
    return {.config = config, .status = Status::failed, .reason = error.what()};
  }
  const bool streams_to_a_gpu = problem.streamed() && device_->info().is_gpu();
  try {
    if (const std::optional<double> time_ms =
            check(job, config, streams_to_a_gpu ? rule.prune_above_ms : INFINITY))
      return result_of(operation, config, summarise({*time_ms}));
    StoppingRule own_rule = rule;
    if (problem.streamed() && rule.prune_above_ms < StoppingRule().prune_above_ms)
      own_rule.most_samples = std::min(rule.most_samples, samples_of_a_challenger);
    Evaluation result = time(operation, config, job, own_rule, !streams_to_a_gpu);
    if (!result.dropped_early()) add_energy(result, job, energy_steps_in_a_search);
    return result;
  } catch (const WrongResult& wrong) {
    return wrong.evaluation;
  }
}

// A run on host data is long, so the time of the check's own run may be enough to prune. If the
// check has several runs, it is then cut short before the next one. That is safe, because a
// configuration gets the whole check again before it can win.
std::optional<double> Evaluator::check(const Job& job, const Config& config,
                                       double prune_above_ms) {
  struct Pruned : std::exception {};
  // A first run also loads the kernel, and on pageable data it prepares far more than that.
  double allowance_ms = loaded_.data == Place::pinned ? first_launch_ms : INFINITY;
  std::optional<double> pruned_ms;
  const Job timed_job = [&](Stream& stream) {
    if (pruned_ms) throw Pruned();
    const Stopwatch wall;
    job(stream);
    stream.synchronize();
    if (wall.milliseconds() > prune_above_ms + std::exchange(allowance_ms, 0))
      pruned_ms = wall.milliseconds();
  };
  try {
    require_right(workload_->check(timed_job, timer_.stream()), config);
  } catch (const Pruned&) {
    return pruned_ms;
  }
  return pruned_ms;
}

std::vector<std::pair<std::string, Job>> Evaluator::ceiling_jobs(const Operation& operation) try {
  std::vector<std::pair<std::string, Job>> jobs = {
      {operation.ceiling_name(loaded_, device_->info()), workload_->ceiling()},
      {"link", workload_->traffic_ceiling()}};
  std::erase_if(jobs, [](const auto& one) { return !one.second; });
  return jobs;
} catch (const OutOfMemory&) {
  return {};
}

Ceiling Evaluator::ceiling(const Operation& operation, const Problem& problem) {
  workload(operation, problem);
  Ceiling slowest = {operation.ceiling_name(problem, device_->info())};
  for (const auto& [name, job] : ceiling_jobs(operation)) {
    const double time_ms = timer_.time(job, problem.data, {}).median_ms;
    if (time_ms > slowest.time_ms) slowest = {name, time_ms};
  }
  return slowest;
}

// Each turn makes its job anew, because two jobs on host data at once would exceed the memory
// limit.
FinalTimes Evaluator::compare(const Operation& operation, const Problem& problem,
                              const std::vector<Config>& finalists, double seconds) try {
  Workload& buffers = workload(operation, problem);
  const StoppingRule rule = {.most_samples = problem.streamed() ? 2 : 5, .seconds = 0.02};
  std::vector<std::pair<std::string, Job>> ceilings = ceiling_jobs(operation);
  const auto turn = [&](std::size_t i) {
    if (i >= finalists.size())
      return Evaluation{.timing =
                            timer_.time(ceilings[i - finalists.size()].second, problem.data, rule)};
    const ProfilerRange range((to_string(problem) + " " + to_string(finalists[i])).c_str());
    return time(operation, finalists[i], buffers.job(finalists[i]), rule, true);
  };

  FinalTimes times = {.ceiling = {operation.ceiling_name(problem, device_->info())}};
  try {
    times.finalists = run_final(finalists.size() + ceilings.size(), seconds, turn);
  } catch (const OutOfMemory&) {
    if (ceilings.empty()) throw;
    ceilings.clear();  // Their buffers took the room that a finalist needs.
    times.finalists = run_final(finalists.size(), seconds, turn);
  }
  for (std::size_t i = 0; i < ceilings.size(); ++i) {
    // A finalist at the power cap leaves the clock low for the next turn, so the ceiling is taken
    // from its faster samples.
    const std::vector<double>& samples = times.finalists[finalists.size() + i].timing.samples_ms;
    const double time_ms = samples[samples.size() / 4];
    if (time_ms > times.ceiling.time_ms) times.ceiling = {ceilings[i].first, time_ms};
  }
  times.finalists.resize(finalists.size());
  if (problem.objective == Objective::energy) {
    for (Evaluation& one : times.finalists)
      add_energy(one, buffers.job(one.config), energy_steps_in_a_final);
  }
  return times;
} catch (const WrongResult& wrong) {
  return {{wrong.evaluation}};
}

// A user's kernel may need its outputs restored before each run. That is measured alone once, and
// taken off.
void Evaluator::add_energy(Evaluation& evaluation, const Job& job, int steps) {
  if (loaded_.objective != Objective::energy) return;
  const std::function<double()> counter = energy_counter(device_->info());
  if (!counter) throw Error("NVML cannot read this GPU's energy counter");
  Stream& stream = timer_.stream();
  const Job reset = workload_->reset();
  if (!reset_joules_)
    reset_joules_ =
        reset ? measure_energy(counter, reset, stream, energy_steps_in_a_final).joules : 0;
  workload_->clear_output();
  const Job run = [&](Stream& on) {
    if (reset) reset(on);
    job(on);
  };
  const EnergyReading reading = measure_energy(counter, run, stream, steps);
  require_right(workload_->check_output(), evaluation.config, ", in a timed run");
  evaluation.metrics[metric::energy] = std::max(0.0, reading.joules - *reset_joules_);
  evaluation.metrics[metric::power] = reading.watts;
}

// One job does all the runs, so that a kernel which caches results of the first inputs still has
// them when the fresh inputs come, and is caught.
Evaluation Evaluator::verify(const Operation& operation, const Problem& problem,
                             const Config& config) {
  Workload& buffers = workload(operation, problem);
  const ProfilerRange range((to_string(problem) + " " + to_string(config)).c_str());
  const Job job = buffers.job(config);
  Stream& stream = timer_.stream();
  int runs = 0;
  const auto run_again = [&] {
    buffers.clear_output();
    job(stream);
    stream.synchronize();
    require_right(buffers.check_output(), config, fmt::format(", in repeat {}", ++runs));
  };

  Evaluation result = {.config = config, .status = Status::verified};
  try {
    run_again();
    buffers.use_inputs(InputSet::fresh);
    require_right(buffers.check(job, stream), config, ", on fresh inputs");
    for (Repeats repeats = repeats_for(problem); !repeats.are_enough();) {
      const Stopwatch wall;
      run_again();
      const double repeat_ms = wall.milliseconds();
      repeats.add(repeat_ms, timer_.empty_job_ms());
    }
  } catch (const WrongResult& wrong) {
    result = wrong.evaluation;
  }
  buffers.use_inputs(InputSet::timed);
  return result;
}

Evaluation Evaluator::check_at(const Operation& operation, const Problem& problem,
                               const Config& config, const std::vector<Shape>& sizes, int least) {
  workload_.reset();
  int passed = 0;
  for (const Shape& size : sizes) {
    Problem other = problem;
    other.shape = size;
    std::unique_ptr<Operation> resized;
    std::unique_ptr<Workload> buffers;
    try {
      resized = operation.resized(size);
      if (!resized || !admitted(resized->spaces(other, device_->info()), config)) continue;
      buffers = resized->workload(other, *device_);
      buffers->prepare();
    } catch (const Error&) {
      continue;  // There is no reference at this size, so it is no evidence either way.
    }
    if (const std::optional<std::string> fault =
            buffers->check(buffers->job(config), timer_.stream())) {
      return {.config = config,
              .status = Status::incorrect,
              .reason = fmt::format("at {}, {}", format_shape(size), *fault)};
    }
    ++passed;
  }
  if (passed >= least) return {.config = config, .status = Status::verified};
  return {.config = config,
          .status = Status::failed,
          .reason = "its arguments or its reference exist at no other size"};
}

Evaluation Evaluator::time(const Operation& operation, const Config& config, const Job& job,
                           const StoppingRule& rule, bool warm_up) {
  const auto check_last_run = [&] {
    require_right(workload_->check_output(), config, ", in a timed run");
  };
  Job reset = workload_->reset();
  if (reset) {
    reset = [&, undo = reset, has_run = false](Stream& stream) mutable {
      if (std::exchange(has_run, true)) check_last_run();
      undo(stream);
    };
  } else {
    workload_->clear_output();
  }
  Evaluation result = result_of(operation, config,
                                warm_up ? timer_.time(job, loaded_.data, rule, reset)
                                        : timer_.sample(job, loaded_.data, rule, reset));
  check_last_run();
  return result;
}

Evaluation Evaluator::result_of(const Operation& operation, const Config& config,
                                Timing timing) const {
  return {.config = config,
          .timing = std::move(timing),
          .peak_bytes = operation.peak_bytes(loaded_, config),
          .bottleneck = workload_->bottleneck(),
          .conditions = read_conditions(device_->info(), own_processes)};
}

}  // namespace tilewright
