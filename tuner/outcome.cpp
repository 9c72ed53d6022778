#include "tuner/outcome.hpp"

#include <algorithm>
#include <cmath>

#include "tilewright/error.hpp"

namespace tilewright {

std::optional<double> Outcome::gain() const {
  if (is_program() && best && ceiling.time_ms > 0) return ceiling.time_ms / best->cost_ms();
  if (!best || !baseline || !baseline->ok()) return std::nullopt;
  // Both times must come from one round, since the clocks may differ between rounds.
  const bool both_in_the_final =
      std::ranges::count(finalists, baseline->config, &Evaluation::config) > 0;
  const std::vector<Evaluation>& round = both_in_the_final ? finalists : evaluations;
  const auto cost = [&](const Config& config) {
    return std::ranges::find(round, config, &Evaluation::config)->cost(problem.objective);
  };
  const double ratio = cost(baseline->config) / cost(best->config);
  return std::isfinite(ratio) ? std::optional(ratio) : std::nullopt;
}

void Outcome::throw_any_refusal() const {
  if (!refusal) return;
  if (refusal->cause == Refusal::Cause::failure) throw Error(refusal->message);
  throw InputError(refusal->message);
}

}  // namespace tilewright
