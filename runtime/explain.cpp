#include "runtime/explain.hpp"

#include <fmt/format.h>

namespace tilewright {

std::string describe_with_streams(const Plan& plan) {
  return fmt::format("{}, on {} stream{}", plan.describe(), plan.streams(),
                     plan.streams() == 1 ? "" : "s");
}

Explanation explain(const MatrixOperation& operation, const Problem& problem, const Config& config,
                    bool reads_output) {
  const std::size_t resident = operation.resident_bytes(problem);
  if (!problem.streamed()) {
    return {resident, config, "one run, on data that the device holds",
            operation.peak_bytes(problem, config)};
  }

  const std::unique_ptr<Plan> plan = operation.plan(problem, config);
  const std::string steps = describe_with_streams(*plan);
  if (operation.variant(config.variant).reaches_host()) {
    // The plan counts only its copies, and the kernel's own accesses cross PCIe too.
    const double bytes = operation.work(problem).bytes;
    return {resident, config, steps, plan->peak_bytes(), bytes, bytes};
  }
  const Traffic traffic = plan->traffic(reads_output);
  return {resident,           config, steps, operation.peak_bytes(problem, config), traffic.bytes(),
          traffic.least_bytes};
}

}  // namespace tilewright
