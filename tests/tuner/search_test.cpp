#include "tuner/search/search.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/support.hpp"
#include "user/expression/expression.hpp"

namespace tilewright::test {
namespace {

/// Parameters p0, p1 and so on, each from 1 to `values`.
std::unique_ptr<Domain> grid(int parameters, int values,
                             const std::vector<std::string>& conditions = {}) {
  Space space = {"v", {}, {}};
  python::Names names;
  for (int i = 0; i < parameters; ++i) {
    space.parameters.push_back(
        {names.variables.emplace_back(fmt::format("p{}", i)),
         python::Expression(fmt::format("range(1, {} + 1)", values), {}, "").values()});
  }
  for (const std::string& text : conditions) {
    const python::Expression rule(text, names, "");
    space.conditions.push_back(
        {rule.uses(), [rule](auto set, std::int64_t& work) { return rule.holds(set, work); }});
  }
  return product_domain(space);
}

std::string joined(int count, const char* pattern, const char* separator) {
  std::string text;
  for (int i = 0; i < count; ++i)
    text += (i > 0 ? separator : "") + fmt::format(fmt::runtime(pattern), i);
  return text;
}

/// A bowl, with a corner in which everything fails.
double bowl(const Point& point) {
  double time = 1;
  for (const int index : point) time += std::pow(std::log2((index + 1) / 6.0), 2);
  return point[0] > 7 && point[1] < 2 ? INFINITY : time;
}

std::vector<Point> path_of(const Domain& domain, const SearchOptions& options) {
  const std::unique_ptr<Search> search = make_search(domain, options);
  std::vector<Point> path;
  for (std::optional<Point> point; path.size() < options.max_evaluations.value_or(SIZE_MAX) &&
                                   (point = search->next(INFINITY));) {
    EXPECT_TRUE(domain.contains(*point));
    search->tell(*point, bowl(path.emplace_back(*point)));
  }
  EXPECT_EQ(std::set(path.begin(), path.end()).size(), path.size());
  return path;
}

double best_of(const Domain& domain, const SearchOptions& options) {
  return bowl(std::ranges::min(path_of(domain, options), {}, bowl));
}

TEST(Searches, GuidedStillBeatsChanceWhenEightTimesComeLateAndOutOfOrder) {
  const auto domain = grid(4, 10);
  double guided = 0;
  double by_chance = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const std::unique_ptr<Search> search = make_search(*domain, {Strategy::guided, 80, {}, seed});
    std::set<Point> seen;
    std::vector<Point> waiting;
    for (std::size_t step = 0; step < 80; ++step) {
      EXPECT_TRUE(seen.insert(waiting.emplace_back(search->next(INFINITY).value())).second);
      if (waiting.size() < 8) continue;
      std::swap(waiting[step * 5 % 8], waiting.back());
      search->tell(waiting.back(), bowl(waiting.back()));
      waiting.pop_back();
    }
    guided += bowl(std::ranges::min(seen, {}, bowl)) - 1;
    by_chance += best_of(*domain, {Strategy::random, 80, {}, seed}) - 1;
  }
  EXPECT_LT(guided, by_chance / 2);
}

TEST(Domains, FindThePointsOfTheirOwnConfigurationsAlone) {
  const auto domain = grid(2, 9, {"p0 < p1"});
  EXPECT_EQ(domain->point_of({"v", {{"p0", 2}, {"p1", 7}}}), (Point{1, 6}));
  EXPECT_FALSE(domain->point_of({"v", {{"p0", 7}, {"p1", 2}}}));
  EXPECT_FALSE(domain->point_of({"v", {{"p0", 2}, {"p1", 10}}}));
  EXPECT_FALSE(domain->point_of({"v", {{"p0", 2}, {"p1", 7}, {"p2", 1}}}));
}

TEST(Domains, CountWhatPlainLoopsCount) {
  int expected = 0;
  for (int i = 0; i < 9 * 9 * 9; ++i)
    expected += (i % 9 + 1) * (i / 81 + 1) <= 20 && (i % 9 + 1) % (i / 9 % 9 + 1) == 0 ? 1 : 0;
  EXPECT_EQ(grid(6, 9, {"p0 * p5 <= 20", "p0 % p2 == 0", "p1 < p4"})->size(), expected * 36 * 9);
  EXPECT_EQ(grid(2, 9, {"p0 > 9"})->size(), 0);
  EXPECT_EQ(grid(2, 9, {"1 > 2"})->size(), 0);
  EXPECT_EQ(grid(2, 9, {"p0 * p1 == 14"})->at(0), (Point{1, 6}));
}

TEST(Domains, OfFiveMillionCombinationsInOneGroupAreCountedExactly) {
  // The sum of seven digits from 1 to 9 is even one time less than it is odd.
  EXPECT_EQ(grid(7, 9, {"(" + joined(7, "p{}", " + ") + ") % 2 == 0"})->size(),
            (4'782'969 - 1) / 2);
}

TEST(Domains, TooLargeToListAreEstimatedAndStillSearched) {
  const auto domain = grid(24, 10, {"(" + joined(24, "p{}", " + ") + ") % 2 == 0", "p0 <= p1"});
  EXPECT_FALSE(domain->counted());
  EXPECT_NEAR(domain->size() / (1e24 * 0.5 * 0.55), 1, 0.1);
  EXPECT_LT(best_of(*domain, {Strategy::automatic, 100}),
            0.7 * best_of(*domain, {Strategy::random, 100}));
  EXPECT_THAT(refusal([&] { make_search(*domain, {}); }), HasSubstr("--max-evals"));
  EXPECT_THAT(refusal([&] {
                make_search(*domain, {Strategy::exhaustive, 5});
              }),
              HasSubstr("too large to list"));
  EXPECT_THAT(refusal([] { grid(24, 10, {joined(24, "p{}", " + ") + " < 0"}); }),
              HasSubstr("too rarely met"));
}

TEST(Searches, EachReachesEveryPointOnceAndFollowsItsSeed) {
  const auto domain = grid(3, 4, {"p0 != p1"});
  for (const Strategy strategy : {Strategy::exhaustive, Strategy::random, Strategy::guided}) {
    const std::vector<Point> path = path_of(*domain, {strategy});
    EXPECT_EQ(path.size(), 48U);
    EXPECT_EQ(path, path_of(*domain, {strategy}));
    EXPECT_EQ(path == path_of(*domain, {.strategy = strategy, .seed = 1}),
              strategy == Strategy::exhaustive);
  }
}

TEST(Searches, AutoIsGuidedFromTheDefaultOnlyWhereTheSpaceExceedsTheBudget) {
  const auto domain = grid(2, 4);
  EXPECT_EQ(SearchOptions{.max_evaluations = 16}.strategy_for(*domain), Strategy::exhaustive);
  EXPECT_EQ(SearchOptions{.max_evaluations = 15}.strategy_for(*domain), Strategy::guided);
  EXPECT_THAT(path_of(*domain, {.max_evaluations = 1, .seed = 5}),
              testing::ElementsAre(Point{0, 0}));
}

TEST(Searches, GuidedFindsTheBottomOfABowlThatRandomMisses) {
  for (const int parameters : {4, 7}) {  // The larger has too many points to weigh them all.
    const auto domain = grid(parameters, 10);
    EXPECT_LT(best_of(*domain, {Strategy::guided, 100}), parameters == 4 ? 1.06 : 1.3);
    EXPECT_GT(best_of(*domain, {Strategy::random, 100}), parameters == 4 ? 1.06 : 1.3);
  }
}

TEST(Searches, GuidedCopesWithNothingButFailuresAndWithUnlikeVariants) {
  std::vector<Config> configs;
  for (int i = 0; i < 20; ++i) {
    configs.push_back({"a", {{"tile", i - 3}}});
    configs.push_back({"b", {{"scale", i / 8.0}, {"type", i % 2 == 0 ? "half" : "float"}}});
  }
  const auto domain = listed_domain(configs);
  const std::unique_ptr<Search> search = make_search(*domain, {Strategy::guided});
  std::set<Config> seen;
  while (const std::optional<Point> point = search->next(INFINITY)) {
    EXPECT_TRUE(seen.insert(domain->config(*point)).second);
    search->tell(*point, INFINITY);
  }
  EXPECT_EQ(seen, std::set(configs.begin(), configs.end()));
}

}  // namespace
}  // namespace tilewright::test
