#pragma once

#include "runtime/core/operation.hpp"

namespace tilewright::test {

/// Its one parameter, `ms`, is how long a job sleeps. Its cost model says a hundred times as long.
/// These values misbehave instead.
enum Misdeed : std::int64_t {
  wrong = -1,
  crashes = -2,
  hangs = -3,
  throws = -4,
  does_not_compile = -5,
  throws_in_time = -6,  ///< Only at its second job, and so in the final.
  killed_in_time = -7,
  builds_for_ever = -8,  ///< In a child of the compiler, whose number it leaves in `store.pid`.
};

class ToyOperation final : public Operation {
 public:
  std::string source = "first";
  std::size_t most_bytes = 0;  ///< It takes that much memory, or the limit if that is less.

  std::string name() const override { return "toy"; }
  Problem complete(Problem problem, const DeviceInfo& /*device*/) const override { return problem; }
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override;
  std::size_t peak_bytes(const Problem& problem, const Config& /*config*/) const override {
    return std::min(most_bytes, problem.memory_limit.value_or(0));
  }
  std::optional<KernelSource> kernel(const Problem& problem, const Config& config) const override;
  std::optional<std::string> build_id(const Problem& problem, const Config& config) const override;
  Build build(const Problem& problem, const Config& config, int capability) const override;
  std::string source_hash(const Config& /*config*/) const override { return source; }
  double distance(const Problem& /*wanted*/, const Problem& /*stored*/) const override { return 0; }
  Work work(const Problem& /*problem*/) const override { return {}; }
  std::string ceiling_name(const Problem& /*problem*/,
                           const DeviceInfo& /*device*/) const override {
    return "nothing";
  }
  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override;
};

}  // namespace tilewright::test
