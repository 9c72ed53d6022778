#include "tuner/compiler_pool.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace tilewright {

CompilerPool::CompilerPool(const WorkerOptions& options, const DeviceInfo& device) {
  for (int core = 0; core < host_threads(); ++core) workers_.emplace_back(options, device);
}

std::vector<Evaluation> CompilerPool::compile(const Operation& operation, const Problem& problem,
                                              const std::vector<Config>& configs) {
  std::vector<std::optional<KernelSource>> kernels;
  std::vector<std::size_t> first_user;  // Of each configuration's kernel.
  std::vector<std::size_t> jobs;
  for (std::size_t i = 0; i < configs.size(); ++i) {
    kernels.push_back(operation.kernel(problem, configs[i]));
    first_user.push_back(std::ranges::find(kernels, kernels[i]) - kernels.begin());
    if (kernels[i] && first_user[i] == i) jobs.push_back(i);
  }

  std::vector<Evaluation> results(configs.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads(std::min(jobs.size(), workers_.size()));
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([&, i] {
      for (std::size_t job = next++; job < jobs.size(); job = next++) {
        results[jobs[job]] = workers_[i].compile(operation, problem, configs[jobs[job]]);
      }
    });
  }
  threads.clear();

  for (std::size_t i = 0; i < configs.size(); ++i) {
    results[i] = results[first_user[i]];
    results[i].config = configs[i];
  }
  return results;
}

}  // namespace tilewright
