#include "tuner/measure/finals.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "io/stopwatch.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_finalists = 4;
constexpr std::size_t most_for_energy = 6;
constexpr double close = 1.08;
constexpr double widest_tie = 1.02;  // Caps a tie, so that noise cannot let a far slower one win.

constexpr int least_rounds = 3;
constexpr int most_rounds = 10;
constexpr double seconds_for_rounds = 0.4;
constexpr int most_attempts = 3;
constexpr double seconds_for_attempts = 2;

/// Whether its interval is so narrow that more samples could not change a ranking that matters.
bool is_settled(const Evaluation& one) {
  return one.timing.samples >= 12 && one.timing.noise() < 0.005;
}

void add_turn(Evaluation& sum, const Evaluation& turn) {
  std::vector<double> samples = sum.timing.samples_ms;
  samples.insert(samples.end(), turn.timing.samples_ms.begin(), turn.timing.samples_ms.end());
  sum.timing = summarise(samples);
  if (sum.conditions && turn.conditions) sum.conditions->add(*turn.conditions);
}

}  // namespace

std::vector<Evaluation> energy_frontier(std::vector<Evaluation> evaluations) {
  std::ranges::stable_sort(evaluations, {}, &Evaluation::cost_ms);
  std::vector<Evaluation> frontier;
  double least = INFINITY;
  for (Evaluation& one : evaluations) {
    if (one.cost(Objective::energy) >= least) continue;
    least = one.cost(Objective::energy);
    frontier.push_back(std::move(one));
  }
  return frontier;
}

std::vector<Evaluation> choose_finalists(std::vector<Evaluation> evaluations, Objective objective) {
  const auto cost = [objective](const Evaluation& one) { return one.cost(objective); };
  std::set<std::string> codes;
  std::erase_if(evaluations, [&](const Evaluation& one) {
    return !one.ok() || (!one.code_id.empty() && !codes.insert(one.code_id).second);
  });
  if (evaluations.empty()) return {};
  const std::vector<Evaluation> frontier = energy_frontier(evaluations);
  std::ranges::stable_sort(evaluations, {}, cost);
  std::erase_if(evaluations, [&, bound = close * cost(evaluations[0])](const Evaluation& one) {
    return cost(one) > bound;
  });
  if (objective == Objective::energy) {
    evaluations.resize(std::min(evaluations.size(), most_finalists - 1));
    for (const Evaluation& one : frontier) {
      if (evaluations.size() < most_for_energy &&
          std::ranges::count(evaluations, one.config, &Evaluation::config) == 0)
        evaluations.push_back(one);
    }
  } else if (evaluations.size() > most_finalists) {
    const auto frugal = std::ranges::min_element(evaluations, {}, &Evaluation::peak_bytes);
    const auto last = evaluations.begin() + most_finalists - 1;
    if (frugal > last) *last = *frugal;
    evaluations.resize(most_finalists);
  }
  return evaluations;
}

std::vector<Evaluation> run_final(std::size_t finalists, double seconds,
                                  const std::function<Evaluation(std::size_t)>& turn) {
  const Stopwatch since_start;
  for (int attempt = 1;; ++attempt) {
    const Stopwatch wall;
    std::vector<Evaluation> results(finalists);
    for (std::size_t i = 0; i < finalists; ++i) results[i] = turn(i);
    const auto needs_more = [&] {
      return wall.seconds() < std::min(seconds, seconds_for_rounds) &&
             !std::ranges::all_of(results, is_settled);
    };
    for (int round = 1; round < least_rounds || (round < most_rounds && needs_more()); ++round) {
      for (std::size_t i = 0; i < finalists; ++i)
        add_turn(results[(round + i) % finalists], turn((round + i) % finalists));
    }
    const bool throttled = std::ranges::any_of(results, [](const Evaluation& one) {
      // The kernel itself causes power throttling, so repeating the round would not avoid it.
      return one.conditions &&
             one.conditions->throttling.size() > one.conditions->throttling.count("the power cap");
    });
    if (!throttled || attempt == most_attempts || since_start.seconds() > seconds_for_attempts ||
        since_start.seconds() + wall.seconds() > seconds)
      return results;
  }
}

Evaluation choose_winner(const std::vector<Evaluation>& finalists, Objective objective) {
  if (objective == Objective::energy)
    return std::ranges::min(finalists, {},
                            [&](const Evaluation& one) { return one.cost(objective); });
  const Timing fastest = std::ranges::min(finalists, {}, &Evaluation::cost_ms).timing;
  return std::ranges::min(finalists, {}, [&](const Evaluation& one) {
    const bool ties =
        one.timing.low_ms <= fastest.high_ms && one.cost_ms() <= widest_tie * fastest.median_ms;
    return std::tuple(!ties, one.peak_bytes, one.cost_ms());
  });
}

}  // namespace tilewright
