#include "device/host_threads.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "device/address_space.hpp"
#include "device/cgroup.hpp"
#include "io/environment.hpp"

namespace tilewright {
namespace {

/// An environment variable's leading number, or 0 if it is unset or that is not positive.
int count_in(const char* variable) {
  const long count = std::strtol(environment_variable(variable).c_str(), nullptr, 10);
  return static_cast<int>(std::clamp<long>(count, 0, INT_MAX));
}

/// The most threads that the cgroup's CPU quota and the address space limit allow.
int thread_limit() {
  static const int limit = [] {
    // OpenMP aborts if it cannot map a stack, so stacks get at most a quarter of the address space.
    const std::size_t stacks = address_space().total / 4 / thread_stack_bytes();
    const auto cores = static_cast<std::size_t>(cgroup_cores().value_or(INT_MAX));
    return static_cast<int>(std::clamp<std::size_t>(stacks, 1, cores));
  }();
  return limit;
}

}  // namespace

int usable_cores() { return std::min(omp_get_num_procs(), thread_limit()); }

int host_threads() {
  // OpenMP's own count follows the affinity mask.
  static const int limit = count_in("OMP_NUM_THREADS") > 0 ? INT_MAX : thread_limit();
  return std::min({omp_get_max_threads(), omp_get_thread_limit(), limit});
}

int blas_threads_at_start() {
  for (const char* variable : {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"}) {
    if (const int count = count_in(variable); count > 0)
      return std::min(count, omp_get_num_procs());
  }
  return omp_get_num_procs();
}

int blas_threads() { return std::min(blas_threads_at_start(), usable_cores()); }

std::string thread_settings() {
  const int threads = blas_threads();
  std::string text = fmt::format("{} OpenBLAS thread{}", threads, threads == 1 ? "" : "s");
  // The places themselves are left out, because each rank of an MPI job has its own.
  if (omp_get_proc_bind() != omp_proc_bind_false)
    text += fmt::format(", threads bound to {} places", omp_get_num_places());
  for (const char* variable : {"OPENBLAS_CORETYPE", "OPENBLAS_DEFAULT_NUM_THREADS", "OMP_DYNAMIC",
                               "OMP_MAX_ACTIVE_LEVELS"}) {
    if (const std::string value = environment_variable(variable); !value.empty())
      text += fmt::format(", {}={}", variable, value);
  }
  return text;
}

Error no_more_threads(const std::system_error& error) {
  const std::string note = address_space_note();
  Error explained(
      fmt::format("a thread cannot be started ({}){}", error.what(),
                  note.empty() ? ": raise `ulimit -u`, or the cgroup's pids.max" : note));
  return explained;
}

OpenMpScope::OpenMpScope() : previous_(omp_get_max_threads()) {
  omp_set_num_threads(host_threads());
}

OpenMpScope::~OpenMpScope() { omp_set_num_threads(previous_); }

}  // namespace tilewright
