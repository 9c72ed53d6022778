#include "user/program/runner.hpp"

#include <driver_types.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "device/compiler.hpp"
#include "io/files.hpp"
#include "io/stopwatch.hpp"
#include "tuner/measure/workload.hpp"
#include "user/program/build_cache.hpp"
#include "user/program/guarded_command.hpp"
#include "user/program/kernel_name.hpp"
#include "user/program/outputs.hpp"
#include "user/program/trace_format.hpp"
#include "user/program/tracer_library.hpp"

namespace tilewright::program {
namespace {

constexpr std::size_t most_kept_bytes = 4 * gib;
constexpr std::string_view trust_the_exit =
    "If the program tests its own results, --check exit trusts its exit status";

// A run is ended just before the tuner would end the worker, which would lose the baseline.
constexpr double share_of_the_timeout = 0.9;
// A candidate that takes this much longer than the baseline has hung, and could not win anyway.
constexpr double hung_factor = 20;
constexpr double hung_seconds = 30;

/// Whether a kernel did not start, or faulted. A program may well expect other errors, as when it
/// asks for a feature that the GPU lacks.
bool is_kernel_failure(const CudaError& error) {
  // The range holds a misaligned address, an illegal instruction and the like.
  const bool is_fault =
      error.code == cudaErrorIllegalAddress || error.code == cudaErrorLaunchTimeout ||
      error.code == cudaErrorAssert ||
      (error.code >= cudaErrorHardwareStackError && error.code <= cudaErrorLaunchFailure);
  return is_fault || error.function.find("Launch") != std::string::npos;
}

std::string described(const CudaError& error) {
  return fmt::format("{} failed with error {} ({})", error.function, error.code, error.name);
}

std::string with_output(const std::string& text, const CommandResult& result) {
  const std::string line = telling_line(result.output);
  return line.empty() ? text : fmt::format("{}, and printed: {}", text, line);
}

bool launches_any(const Trace& trace, const TimedKernels& timed) {
  return std::ranges::any_of(trace.kernels,
                             [&](const TracedKernel& one) { return timed.counts(one.name); });
}

/// The program sees this GPU, and no other, as its device 0.
std::map<std::string, std::string> environment_for(const DeviceInfo& device) {
  if (!device.is_gpu()) return {};
  // Our number for the GPU is its position among those that are visible to us.
  constexpr const char* variable = "CUDA_VISIBLE_DEVICES";
  const char* const visible = std::getenv(variable);
  return {{variable, visible == nullptr ? std::to_string(device.index)
                                        : split(visible, ',').at(device.index)}};
}

}  // namespace

Runner::Runner(const UserProgram& program, DeviceInfo device, double timeout_seconds)
    : program_(program),
      device_(std::move(device)),
      tracer_(find_tracer()),
      limit_seconds_(share_of_the_timeout * timeout_seconds) {
  const Config config = program.baseline(device_.capability);
  baseline_ = execute(config);
  if (!baseline_.trace.complete && baseline_.result.exit_status >= 0) {
    eagerly_ = true;
    baseline_ = execute(config);
  }
  require_sound_run();
  const bool compares = program.spec().checks_outputs();
  if (compares) require_comparable_outputs();
  limit_seconds_ = std::min(limit_seconds_, hung_seconds + hung_factor * baseline_.seconds);

  // A program that seeds its data with time() would agree with itself within one second.
  using std::chrono::system_clock;
  constexpr std::chrono::milliseconds clock_tick(20);
  if (compares)
    std::this_thread::sleep_until(std::chrono::ceil<std::chrono::seconds>(system_clock::now()) +
                                  clock_tick);
  const Run again = execute(config);
  if (const std::optional<Fault> fault = fault_of(again)) {
    if (fault->status != Status::incorrect)
      throw Error(fmt::format("{} failed in its second run: {}", program.name(), fault->reason));
    throw VacuousCheck(
        fmt::format("{} differs from itself between runs, so no candidate can be compared with it: "
                    "{}. Give its data a fixed seed. {}",
                    program.name(), fault->reason, trust_the_exit));
  }
  baseline_ms_ = std::min(program.timed_kernels().time_ms(baseline_.trace),
                          program.timed_kernels().time_ms(again.trace));
}

Runner::Run Runner::execute(const Config& config) const {
  const ScratchFolder scratch("run");
  const Invocation invocation = program_.prepare(config, device_.capability, scratch.path());
  const std::filesystem::path traces = scratch.path() / "trace";
  create_folder(traces);
  CommandOptions options = {.folder = invocation.folder,
                            .environment = environment_for(device_),
                            .timeout_seconds = limit_seconds_};
  options.environment["CUDA_INJECTION64_PATH"] = tracer_;
  options.environment[trace_folder_variable] = traces;
  options.environment[trace_eagerly_variable] = eagerly_ ? "1" : "0";
  if (program_.spec().checks_outputs())
    options.environment[trace_bytes_variable] = std::to_string(most_kept_bytes);
  const Stopwatch wall;
  return {run_guarded(invocation.words, options, scratch.path()), read_trace(traces),
          wall.seconds()};
}

void Runner::require_sound_run() const {
  const auto& [result, trace, seconds] = baseline_;
  const auto refuse = [&](const std::string& what) {
    throw InputError(fmt::format("{}, as it stands, {}", program_.name(), what));
  };
  if (!trace.failure.empty())
    throw Error(fmt::format("cannot time {}: {}", program_.name(), trace.failure));
  if (result.timed_out) refuse("does not end within the --timeout: give a longer one");
  if (result.signal != 0) refuse(with_output(result.ending(), result));
  for (const CudaError& error : trace.errors) {
    if (is_kernel_failure(error)) refuse("has a CUDA error: " + described(error));
  }
  if (!trace.complete)
    refuse("ends without exit handlers while the GPU is busy: let it synchronize before it ends");
  if (trace.kernels.empty()) {
    refuse(with_output(
        fmt::format(
            "{}{}: it {}", trace.processes == 0 ? "never started CUDA" : "launches no kernel",
            trace.errors.empty() ? "" : ", and " + described(trace.errors[0]), result.ending()),
        result));
  }
  if (!launches_any(trace, program_.timed_kernels())) {
    std::vector<std::string_view> names;
    names.reserve(trace.kernels.size());
    for (const TracedKernel& kernel : trace.kernels)
      names.push_back(without_signature(kernel.name));
    refuse(fmt::format("launches no kernel that --kernel '{}' matches, but only {:.1000}",
                       program_.spec().kernel, fmt::to_string(fmt::join(names, ", "))));
  }
  if (!program_.spec().checks_outputs() && result.exit_status != 0)
    refuse(with_output("fails its own test: it " + result.ending(), result));
}

void Runner::require_comparable_outputs() const {
  const Trace& trace = baseline_.trace;
  std::string_view lack;
  if (copies_only_zeros(trace)) lack = "copies only zeros back to the host";
  if (trace.copies.empty()) lack = "copies nothing back to the host";
  if (lack.empty() && !trace.has_unseen_outputs) return;
  throw VacuousCheck(fmt::format(
      "{} {}{}{}, so a wrong candidate would not show. {}", program_.name(), lack,
      lack.empty() || !trace.has_unseen_outputs ? "" : ", and ",
      trace.has_unseen_outputs ? "has kernels that may write to managed or mapped memory" : "",
      trust_the_exit));
}

std::optional<Runner::Fault> Runner::fault_of(const Run& run) const {
  const auto& [result, trace, seconds] = run;
  if (result.timed_out) {
    return Fault{Status::timed_out,
                 fmt::format("it was ended after {:.3g} s, where the baseline takes {:.3g} s",
                             limit_seconds_, baseline_.seconds)};
  }
  // These two say nothing about the configuration, so a later run tries it again.
  if (!trace.failure.empty()) return Fault{Status::killed, "it cannot be timed: " + trace.failure};
  if (result.signal == SIGKILL) return Fault{Status::killed, "it " + result.ending()};
  for (const CudaError& error : trace.errors) {
    if (std::ranges::count(baseline_.trace.errors, error) > 0) continue;
    return Fault{error.code == cudaErrorMemoryAllocation ? Status::out_of_memory : Status::failed,
                 described(error)};
  }
  if (result.exit_status != baseline_.result.exit_status) {
    return Fault{result.signal != 0 ? Status::failed : Status::incorrect,
                 with_output("it " + result.ending(), result)};
  }
  if (!trace.complete) return Fault{Status::failed, "it ended before the GPU's work was recorded"};
  if (!launches_any(trace, program_.timed_kernels()))
    return Fault{Status::failed, with_output("it launched none of the kernels", result)};
  if (!program_.spec().checks_outputs()) return std::nullopt;
  if (trace.has_unseen_outputs)
    return Fault{Status::failed,
                 "its kernels may write to memory that the host reads with no copy"};
  if (std::optional<std::string> difference =
          compare_outputs(baseline_.trace, trace, program_.spec().output_type))
    return Fault{Status::incorrect, std::move(*difference)};
  return std::nullopt;
}

Evaluation Runner::run(const Config& config) try {
  const Run own = execute(config);
  if (const std::optional<Fault> fault = fault_of(own))
    return {.config = config, .status = fault->status, .reason = fault->reason};
  Evaluation result = {.config = config,
                       .timing = summarise({program_.timed_kernels().time_ms(own.trace)}),
                       .kernels = program_.timed_kernels().kernels(own.trace)};
  for (const KernelStats& kernel : result.kernels) {
    if (kernel.in_objective) result.registers = std::max(result.registers, kernel.registers);
  }
  return result;
} catch (const CompileError& error) {
  return {.config = config, .status = Status::compile_failed, .reason = error.what()};
}

CommandResult run_untraced(const UserProgram& program, const Config& config,
                           const DeviceInfo& device) {
  const ScratchFolder scratch("run");
  const Invocation invocation = program.prepare(config, device.capability, scratch.path());
  return run_guarded(invocation.words,
                     {.folder = invocation.folder, .environment = environment_for(device)},
                     scratch.path());
}

}  // namespace tilewright::program
