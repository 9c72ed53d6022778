#pragma once

#include <regex>

#include "runtime/core/kernel_stats.hpp"
#include "runtime/core/operation.hpp"
#include "user/program/trace.hpp"

namespace tilewright::program {

/// The kernels whose time counts.
class TimedKernels {
 public:
  /// The pattern is searched for in a kernel's name, with and without its template arguments. An
  /// empty one matches all. Throws InputError if it is no regular expression.
  explicit TimedKernels(const std::string& pattern);

  bool counts(std::string_view signature) const;
  /// The time during which at least one of them ran. So kernels that overlap count once.
  double time_ms(const Trace& trace) const;
  std::vector<KernelStats> kernels(const Trace& trace) const;
  /// The most that any of them takes, according to a log of nvcc with `--resource-usage`.
  Build resources(const std::string& build_log) const;

 private:
  std::regex pattern_;
};

}  // namespace tilewright::program
