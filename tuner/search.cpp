#include "tuner/search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "tilewright/error.hpp"

namespace tilewright {

Strategy parse_strategy(std::string_view text) {
  if (text == "auto") return Strategy::automatic;
  if (text == "exhaustive") return Strategy::exhaustive;
  if (text == "random") return Strategy::random;
  throw InputError(fmt::format("there is no strategy '{}': use auto, exhaustive or random", text));
}

std::vector<Config> search_order(std::vector<Config> space, const SearchOptions& options) {
  const std::size_t count = std::min(space.size(), options.max_evaluations.value_or(space.size()));
  const bool may_stop_short = count < space.size() || options.seconds;
  std::mt19937_64 random(options.seed);
  if (options.strategy == Strategy::random) {
    std::ranges::shuffle(space, random);
  } else if (options.strategy == Strategy::automatic && may_stop_short && !space.empty()) {
    // The default stays first, so that the shortest search does no worse than none.
    std::shuffle(space.begin() + 1, space.end(), random);
  }
  space.resize(count);
  return space;
}

}  // namespace tilewright
