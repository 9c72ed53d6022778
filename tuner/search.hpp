#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "tuner/problem.hpp"

namespace tilewright {

enum class Strategy {
  /// Exhaustive, unless a budget may cut the search short: then random. For a long problem on host
  /// data, the few configurations that its cost model ranks first.
  automatic,
  exhaustive,
  random,
};

Strategy parse_strategy(std::string_view text);

struct SearchOptions {
  Strategy strategy = Strategy::automatic;
  std::optional<std::size_t> max_evaluations{};
  std::optional<double> seconds{};
  std::uint64_t seed = 0;
  bool may_rank = true;
};

/// The configurations to evaluate, in order and each once, up to `max_evaluations`.
std::vector<Config> search_order(std::vector<Config> space, const SearchOptions& options);

}  // namespace tilewright
