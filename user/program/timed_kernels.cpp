#include "user/program/timed_kernels.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "user/program/kernel_name.hpp"

namespace tilewright::program {
namespace {

constexpr double nanoseconds_in_a_ms = 1e6;

/// The number in front of `unit`, or 0.
int number_before(const std::string& line, std::string_view unit) {
  const std::size_t end = line.find(unit);
  if (end == std::string::npos || end == 0) return 0;
  const std::size_t begin = line.rfind(' ', end - 1) + 1;
  int number = 0;
  return read_number(line.substr(begin, end - begin), number) == std::errc() ? number : 0;
}

}  // namespace

TimedKernels::TimedKernels(const std::string& pattern) try : pattern_(pattern) {
} catch (const std::regex_error& error) {
  throw InputError(
      fmt::format("--kernel '{}' is not a regular expression: {}", pattern, error.what()));
}

bool TimedKernels::counts(std::string_view signature) const {
  const std::string name(without_signature(signature));
  return std::regex_search(name.substr(0, name.find('<')), pattern_) ||
         std::regex_search(name, pattern_);
}

double TimedKernels::time_ms(const Trace& trace) const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> launches;
  for (const TracedKernel& kernel : trace.kernels) {
    if (counts(kernel.name))
      launches.insert(launches.end(), kernel.launches.begin(), kernel.launches.end());
  }
  std::ranges::sort(launches);
  std::uint64_t total = 0;
  std::uint64_t reached = 0;
  for (const auto& [start, end] : launches) {
    total += std::max(end, reached) - std::max(start, reached);
    reached = std::max(end, reached);
  }
  return static_cast<double>(total) / nanoseconds_in_a_ms;
}

std::vector<KernelStats> TimedKernels::kernels(const Trace& trace) const {
  std::vector<KernelStats> all;
  for (const TracedKernel& kernel : trace.kernels) {
    std::uint64_t total = 0;
    for (const auto& [start, end] : kernel.launches) total += end - start;
    all.push_back({.name = std::string(without_signature(kernel.name)),
                   .launches = std::ssize(kernel.launches),
                   .time_ms = static_cast<double>(total) / nanoseconds_in_a_ms,
                   .registers = kernel.registers,
                   .shared_bytes = kernel.shared_bytes,
                   .in_objective = counts(kernel.name)});
  }
  return all;
}

Build TimedKernels::resources(const std::string& build_log) const {
  constexpr std::string_view opening = "Compiling entry function '";
  Build most;
  bool counted = false;
  for (const std::string& line : split(build_log, '\n')) {
    if (const std::size_t at = line.find(opening); at != std::string::npos) {
      const std::string rest = line.substr(at + opening.size());
      counted = counts(demangled(rest.substr(0, rest.find('\''))));
    }
    if (!counted) continue;
    most.registers = std::max(most.registers, number_before(line, " registers"));
    most.spill_bytes = std::max(most.spill_bytes, number_before(line, " bytes spill stores"));
    most.shared_bytes =
        std::max<std::int64_t>(most.shared_bytes, number_before(line, " bytes smem"));
  }
  return most;
}

}  // namespace tilewright::program
