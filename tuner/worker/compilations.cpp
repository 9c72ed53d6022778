#include "tuner/worker/compilations.hpp"

#include <algorithm>

namespace tilewright {

const Evaluation* Compilations::find(const Config& config) const {
  const auto found = done_.find(config);
  return found == done_.end() ? nullptr : &found->second;
}

std::vector<Trial> Compilations::begin(const std::vector<Config>& configs) {
  std::vector<std::string> kernels;
  std::vector<Trial> trials;  // One for each of them.
  for (const Config& config : configs) {
    std::optional<std::string> kernel = operation_.build_id(problem_, config);
    if (!kernel) {
      done_[config] = {.config = config};
      continue;
    }
    const std::size_t first = std::ranges::find(kernels, *kernel) - kernels.begin();
    if (first == kernels.size()) {
      kernels.push_back(std::move(*kernel));
      trials.push_back(Trial::of(operation_, config));
    }
    under_way_[config] = trials[first].config;
  }
  return trials;
}

void Compilations::end(const std::vector<Evaluation>& results) {
  for (auto next = under_way_.begin(); next != under_way_.end();) {
    const auto result = std::ranges::find(results, next->second, &Evaluation::config);
    if (result == results.end()) {
      ++next;
      continue;
    }
    (done_[next->first] = *result).config = next->first;
    next = under_way_.erase(next);
  }
}

}  // namespace tilewright
