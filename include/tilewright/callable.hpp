// Timing and tuning any host code that puts work on the GPU: a library call, a graph, several
// kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tilewright/kernel.hpp"

namespace tilewright {

/// Host code that enqueues work on the stream that it is given. On the CPU device that is null.
using Callable = std::function<void(CUstream_st*)>;

struct MeasureOptions {
  double noise = 0.01;   ///< Sampling stops when half the interval is this fraction of the median,
  double seconds = 0.5;  ///< or after this long.
  bool warm_cache = false;  ///< Leave the L2 as the last run left it, and do not flush it.
  Callable reset{};         ///< Runs before each sample, and is not timed.
};

struct Measurement {
  double median_ms = 0;
  double low_ms = 0;  ///< The median's 95% interval.
  double high_ms = 0;
  int samples = 0;
  /// The callable keeps the host longer than the GPU, as it does if it synchronizes. So the time is
  /// the wall clock's, until the GPU is idle. Otherwise it is the GPU's own.
  bool host_bound = false;
  /// Says how the GPU was throttled, or that other processes used it. Empty if neither was so.
  std::string disturbance{};
};

/// Runs the callable many times. Its work counts on whichever stream of the device it is put, and
/// so would that of other threads.
Measurement measure(Context& context, const Callable& callable, const MeasureOptions& options = {});

/// A value for each parameter of a CallableSpec.
using Parameters = std::map<std::string, std::int64_t>;

/// Memory that a callable uses, on the device or on the host. Make one with the functions in
/// `buffer`.
struct Buffer {
  enum class Use { input, output, in_out };

  Use use = Use::input;
  detail::Bytes bytes{};
};

namespace buffer {

/// It must come back unchanged.
template <class T>
Buffer input(const T* data, std::size_t count) {
  return {Buffer::Use::input, detail::bytes_of(data, count)};
}

/// It is filled with NaN bytes before each run, and checked after it.
template <class T>
Buffer output(T* data, std::size_t count) {
  static_assert(!std::is_const_v<T>, "an output must be writable");
  return {Buffer::Use::output, detail::bytes_of(data, count)};
}

/// It gets its present contents back before each run, and is checked after it.
template <class T>
Buffer in_out(T* data, std::size_t count) {
  return {Buffer::Use::in_out, output(data, count).bytes};
}

}  // namespace buffer

/// A callable, and the run-time parameters over which it is tuned.
struct CallableSpec {
  std::string name;
  std::vector<std::int64_t> problem_size;  ///< A winner is used only for this very size.
  std::vector<KernelSpec::Parameter> parameters;
  std::function<void(CUstream_st*, const Parameters&)> run;
  std::vector<Buffer> buffers{};
  std::function<bool(const Parameters&)> allowed{};  ///< By default every combination is.
  Callable reference{};  ///< Writes the right outputs. By default, the first configuration does.
  /// Names the code that a winner belongs to. By default that is a hash of the program or library
  /// which holds `run`, so a rebuild that changes it needs a new tuning.
  std::string version{};
  /// For a `run` whose results are in new memory each time: copies the latest into the output
  /// buffers. It is called before each check, and is not timed.
  std::function<void()> collect{};
};

/// Tunes in this process, and adds the winner to the user's store. A configuration that throws,
/// leaves a CUDA error or writes other outputs is rejected. The buffers get their contents back at
/// the end. Nothing can end a run that hangs, so `options.timeout` does not apply.
TuneResult tune(Context& context, const CallableSpec& spec, const TuneOptions& options = {});

/// The stored winner for this callable, version, size and kind of device, or else the default.
Parameters tuned_parameters(Context& context, const CallableSpec& spec);

namespace detail {

template <class State>
void report_row(State& state, const Measurement& measured) {
  for ([[maybe_unused]] auto iteration : state) state.SetIterationTime(measured.median_ms / 1e3);
  state.counters["samples"] = measured.samples;
  state.counters["noise"] = (measured.high_ms - measured.low_ms) / 2 / measured.median_ms;
  state.SetLabel(measured.disturbance);
}

}  // namespace detail
}  // namespace tilewright

/// Registers a Google Benchmark row. The arguments after its name are those of `measure`, and are
/// captured by reference. Include <benchmark/benchmark.h> yourself.
#define TILEWRIGHT_BENCHMARK(name, ...)                                                       \
  ::benchmark::RegisterBenchmark(name,                                                        \
                                 [&](::benchmark::State& tilewright_state) {                  \
                                   ::tilewright::detail::report_row(                          \
                                       tilewright_state, ::tilewright::measure(__VA_ARGS__)); \
                                 })                                                           \
      ->UseManualTime()                                                                       \
      ->Iterations(1)                                                                         \
      ->Unit(::benchmark::kMicrosecond)
