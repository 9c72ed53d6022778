// The minimum of many noisy times is partly luck. So the fastest configurations of a search are
// measured again, interleaved, which also spreads any clock drift evenly over them.
#pragma once

#include <functional>
#include <vector>

#include "tuner/evaluation.hpp"

namespace tilewright {

/// Returns the few that are close to the best, best first, and never two with the same code. With
/// them comes the close one that uses the least memory or, for energy, the faster ones that trade
/// energy for time.
std::vector<Evaluation> choose_finalists(std::vector<Evaluation> evaluations, Objective objective);

/// Those that no other beats in both time and energy, fastest first.
std::vector<Evaluation> energy_frontier(std::vector<Evaluation> evaluations);

/// `turn` takes a few samples of one finalist. If heat or a hardware slowdown throttled the GPU,
/// the measurement is repeated, at most twice, and is then accepted with a record of its
/// conditions. After `seconds`, only the minimum number of rounds is completed.
std::vector<Evaluation> run_final(std::size_t finalists, double seconds,
                                  const std::function<Evaluation(std::size_t)>& turn);

/// The one with the least energy, or else the fastest. Of those that tie with the fastest, it is
/// the one that takes the least memory.
Evaluation choose_winner(const std::vector<Evaluation>& finalists, Objective objective);

}  // namespace tilewright
