#include "user/callable/workload.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "user/callable/job.hpp"

namespace tilewright {

Job CallableWorkload::job(const Config& config) {
  const Callable bound = [this, parameters = CallableOperation::parameters_of(config)](
                             CUstream_st* stream) { spec_.run(stream, parameters); };
  return job_of(bound, device_.info());
}

CallableBuffers::Contents CallableWorkload::outputs_of(const Job& job) {
  buffers_.prepare_run();
  job(device_.callers_stream(nullptr));
  if (spec_.collect) spec_.collect();
  return buffers_.read();
}

// This also follows each run that threw, which may have left anything in the buffers.
void CallableWorkload::prepare() {
  buffers_.restore();
  expected_ = buffers_.start();
  if (operation_.reference() == no_reference) return;
  const Config usual = default_config(operation_, operation_.problem(), device_.info());
  try {
    const Job reference = spec_.reference ? job_of(spec_.reference, device_.info()) : job(usual);
    expected_ = outputs_of(reference);
    if (const std::optional<std::string> fault = buffers_.fault_in(expected_, expected_))
      throw Error(*fault);
    buffers_.expose_skipped_writes(expected_, [&] { return outputs_of(reference); });
  } catch (const std::exception& error) {
    throw Error(
        fmt::format("the {} of {} failed: {}", operation_.reference(), spec_.name, error.what()));
  }
  if (buffers_.fault_in(buffers_.start(), expected_)) return;
  throw VacuousCheck(fmt::format(
      "the check of {} cannot fail, since a run that does nothing would pass: list its outputs in "
      "`buffers`, or set `unchecked` to time it anyway",
      spec_.name));
}

Job CallableWorkload::reset() {
  return [this](Stream&) { buffers_.prepare_run(); };
}

std::optional<std::string> CallableWorkload::check(const Job& job, Stream& stream) {
  buffers_.prepare_run();
  job(stream);
  return check_output();
}

std::optional<std::string> CallableWorkload::check_output() {
  if (spec_.collect) spec_.collect();
  return buffers_.fault_in(buffers_.read(), expected_);
}

std::vector<Config> CallableWorkload::largest_dissent(const std::vector<Config>& configs,
                                                      std::size_t enough) {
  constexpr std::size_t most_groups = 8;  // Each keeps a copy of the buffers.
  std::vector<std::pair<CallableBuffers::Contents, std::vector<Config>>> groups;
  std::vector<Config> largest;
  for (const Config& config : configs) {
    CallableBuffers::Contents outputs = outputs_of(job(config));
    // A configuration has no vote if it changes an input, is wrong only sometimes, or does no work.
    if (buffers_.fault_in(outputs, outputs) || !buffers_.fault_in(outputs, expected_) ||
        !buffers_.fault_in(buffers_.start(), outputs))
      continue;
    auto group = std::ranges::find_if(
        groups, [&](const auto& one) { return !buffers_.fault_in(outputs, one.first); });
    if (group == groups.end() && groups.size() == most_groups) continue;
    if (group == groups.end())
      group = groups.emplace(group, std::move(outputs), std::vector<Config>());
    group->second.push_back(config);
    if (group->second.size() > largest.size()) largest = group->second;
    if (largest.size() >= enough) break;
  }
  return largest;
}

}  // namespace tilewright
