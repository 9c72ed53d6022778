#include "cli/cpu_rival.hpp"

#include <fmt/format.h>

#include "device/arena.hpp"
#include "runtime/store/lookup.hpp"

namespace tilewright {

Evaluation evaluate_on_cpu(const Operation& operation, Problem problem,
                           const WorkerOptions& options) {
  const DeviceInfo cpu = describe_device(cpu_device);
  const std::size_t limit = default_memory_limit(available_host_bytes());
  problem.data = Place::device;
  problem.objective = Objective::time;
  problem.memory_limit = limit;
  const Config config = look_up(load_stores("", cpu), operation, problem, cpu, limit).config;
  return Worker(options, cpu)
      .run({Action::evaluate,
            problem,
            {Trial::of(operation, config)},
            StoppingRule().prune_above_ms})
      .evaluations.at(0);
}

std::string cpu_verdict(const Problem& problem, const Evaluation& on_gpu,
                        const Evaluation& on_cpu) {
  const std::string name = to_string(problem);
  if (!on_cpu.ok())
    return fmt::format("The CPU could not be timed for {}: {}.", name, on_cpu.reason);
  const std::string cpu = format_milliseconds(on_cpu.cost_ms());
  const std::string gpu = format_milliseconds(on_gpu.cost_ms());
  if (on_cpu.cost_ms() < on_gpu.cost_ms()) {
    return fmt::format("The CPU wins {}, with {} against the GPU's {}: use --device cpu.", name,
                       cpu, gpu);
  }
  return fmt::format("The GPU wins {}, with {} against the CPU's {}{}.", name, gpu, cpu,
                     problem.streamed() ? "" : ", if the vectors are on it already");
}

}  // namespace tilewright
