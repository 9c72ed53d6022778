#include "tuner/search/search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr std::array<std::string_view, 4> strategy_names = {"auto", "exhaustive", "random",
                                                            "guided"};
constexpr double most_without_a_budget = 1e7;

class Exhaustive final : public Search {
 public:
  explicit Exhaustive(const Domain& domain) : domain_(domain) {}

  std::optional<Point> next(double /*seconds_left*/) override {
    return static_cast<double>(done_) < domain_.size() ? std::optional(domain_.at(done_++))
                                                       : std::nullopt;
  }

 private:
  const Domain& domain_;
  std::uint64_t done_ = 0;
};

class AtRandom final : public Search {
 public:
  AtRandom(const Domain& domain, std::uint64_t seed) : domain_(domain), random_(seed) {}

  std::optional<Point> next(double /*seconds_left*/) override {
    std::optional<Point> point = draw_unseen(domain_, taken_, random_);
    if (point) taken_.insert(*point);
    return point;
  }

 private:
  const Domain& domain_;
  Random random_;
  std::set<Point> taken_;
};

}  // namespace

Strategy parse_strategy(std::string_view text) {
  const auto* const found = std::ranges::find(strategy_names, text);
  if (found != strategy_names.end()) return static_cast<Strategy>(found - strategy_names.begin());
  throw InputError(
      fmt::format("there is no strategy '{}': use auto, exhaustive, random or guided", text));
}

std::string_view to_string(Strategy strategy) {
  return strategy_names.at(static_cast<std::size_t>(strategy));
}

Strategy SearchOptions::strategy_for(const Domain& domain) const {
  if (!max_evaluations && !seconds && (!domain.listed() || domain.size() > most_without_a_budget)) {
    throw InputError(
        fmt::format("the space has about {:.3g} configurations, too many to try: give --max-evals "
                    "or --time-budget",
                    domain.size()));
  }
  if (strategy == Strategy::exhaustive && !domain.listed()) {
    throw InputError("the space is too large to list: use --strategy guided or random");
  }
  if (strategy != Strategy::automatic) return strategy;
  const bool may_stop_short =
      seconds || !domain.listed() || static_cast<double>(planned(domain)) < domain.size();
  return may_stop_short ? Strategy::guided : Strategy::exhaustive;
}

std::size_t SearchOptions::planned(const Domain& domain) const {
  const auto size =
      static_cast<std::size_t>(domain.counted() ? std::min(domain.size(), 0x1p53) : 0x1p53);
  return std::min(size, max_evaluations.value_or(size));
}

std::unique_ptr<Search> make_search(const Domain& domain, const SearchOptions& options) {
  const Strategy strategy = options.strategy_for(domain);
  if (strategy == Strategy::guided) return guided_search(domain, options);
  if (strategy == Strategy::random) return std::make_unique<AtRandom>(domain, options.seed);
  return std::make_unique<Exhaustive>(domain);
}

std::optional<Point> draw_unseen(const Domain& domain, const std::set<Point>& taken,
                                 Random& random) {
  if (domain.counted() && static_cast<double>(taken.size()) >= domain.size()) return std::nullopt;
  for (int tries = 0; domain.counted() || tries < 1000; ++tries) {
    std::optional<Point> point = domain.draw(random);
    if (!point || !taken.contains(*point)) return point;
  }
  return std::nullopt;
}

}  // namespace tilewright
