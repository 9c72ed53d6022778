#pragma once

#include "runtime/store/lookup.hpp"
#include "support/support.hpp"
#include "tuner/tuner.hpp"
#include "user/t1/operation.hpp"

namespace tilewright::test {

/// Tunes a user's kernel through real workers: on a GPU, or with `load_on_host` on the CPU.
class UserTuning : public EachDevice {
 protected:
  /// Takes the T1 file and the source of one of tests/cases/traps.
  void use_trap(const std::string& name);
  /// The body of `k(int n, const float* x, float* y)`, with `i` the thread's element. x is random,
  /// y starts as zeros, and V = 1 is both the default and the slowest.
  void use_kernel(const std::string& body, const std::string& values = "[1, 2]",
                  const std::string& globals = "");

  UserKernel kernel(const Shape& size = {});
  Outcome tune(const Shape& size = {}, const Selection& selection = {}, const Problem& placed = {});
  Choice look_up_at(const Shape& size);

  static std::int64_t winner(const Outcome& outcome) {
    return outcome.best ? outcome.best->config["V"] : 0;
  }
  /// Why that value of V was rejected, or "passed".
  static std::string verdict(const Outcome& outcome, std::int64_t value);

  Json& argument(std::size_t position) {
    return document["KernelSpecification"]["Arguments"][position];
  }
  static DeviceInfo device();
  /// The CPU runs one thread at a time, and so gets a smaller problem.
  static std::int64_t usual_size() { return GetParam() == cpu_device ? 4096 : 1 << 20; }

  Json document;
  std::string file = "problem.json";
};

/// What the worker process of such a tuning runs.
void serve_user_kernel(const std::string& path, const std::string& size, int device);

}  // namespace tilewright::test
