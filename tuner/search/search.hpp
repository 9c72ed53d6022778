#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "runtime/core/domain.hpp"

namespace tilewright {

enum class Strategy {
  /// Exhaustive, unless a budget may cut the search short: then guided. For a long problem on host
  /// data, the few configurations that its cost model ranks first.
  automatic,
  exhaustive,
  random,
  guided,
};

Strategy parse_strategy(std::string_view text);
std::string_view to_string(Strategy strategy);

struct SearchOptions {
  Strategy strategy = Strategy::automatic;
  std::optional<std::size_t> max_evaluations{};
  std::optional<double> seconds{};
  std::uint64_t seed = 0;
  bool may_rank = true;     ///< Whether `automatic` may shortlist by the cost model.
  bool has_default = true;  ///< Whether point 0 is a good guess. A guided search then starts there.
  std::vector<Point> first_points{};  ///< For a guided search to take before any other.

  /// Resolves `automatic` to a strategy. Throws InputError if that search could never end.
  Strategy strategy_for(const Domain& domain) const;
  /// How many evaluations the search makes if its time budget does not run out.
  std::size_t planned(const Domain& domain) const;
};

/// A guided search begins with this many points, which no model has chosen.
inline constexpr std::size_t random_starts = 10;

/// Proposes each point at most once. The same seed, and the same results in the same order, give
/// the same path. The domain must outlive it.
class Search {
 public:
  virtual ~Search() = default;

  /// The next point to evaluate, or empty once none is left. Earlier ones may still be pending. A
  /// point whose build takes longer than `seconds_left` is of no use.
  virtual std::optional<Point> next(double seconds_left) = 0;
  /// Whether it chooses by the results. The functions below matter only if it does.
  virtual bool learns() const { return false; }
  /// Reports a point's time or energy, which is infinite if it failed.
  virtual void tell(const Point& /*point*/, double /*cost*/) {}
  /// Reports how long a point's build took, or had taken when it was given up.
  virtual void tell_build(const Point& /*point*/, double /*seconds*/) {}
  /// The predicted build time, which is empty while too few builds are known.
  virtual std::optional<double> expected_build_seconds(const Point& /*point*/) {
    return std::nullopt;
  }
};

std::unique_ptr<Search> make_search(const Domain& domain, const SearchOptions& options);
std::unique_ptr<Search> guided_search(const Domain& domain, const SearchOptions& options);

/// A random point that is not among `taken`, if one can be found.
std::optional<Point> draw_unseen(const Domain& domain, const std::set<Point>& taken,
                                 Random& random);

}  // namespace tilewright
