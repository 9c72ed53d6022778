#include "tuner/report/influence.hpp"

#include <algorithm>
#include <map>

namespace tilewright {

std::vector<Influence> influences(const std::vector<Evaluation>& evaluations) {
  std::map<std::string, std::map<Value, double>> best_ms;  // By parameter and value.
  for (const Evaluation& one : evaluations) {
    if (!one.ok()) continue;
    for (const auto& [name, value] : one.config.values) {
      double& least = best_ms[name].try_emplace(value, one.cost_ms()).first->second;
      least = std::min(least, one.cost_ms());
    }
  }
  std::vector<Influence> found;
  for (const auto& [name, by_value] : best_ms) {
    if (by_value.size() < 2) continue;
    const auto [best, worst] =
        std::ranges::minmax_element(by_value, {}, &std::map<Value, double>::value_type::second);
    found.push_back({name, worst->second / best->second});
  }
  std::ranges::stable_sort(found, std::greater(), &Influence::slowdown);
  return found;
}

}  // namespace tilewright
