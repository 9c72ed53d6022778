// Bayesian optimisation: after a few random points, it proposes the one with the largest expected
// improvement over the best so far, per second of compiling. The model is fitted to the *ranks* of
// the times, so a failure simply ranks last, and one very slow outlier does not hide the
// differences among the rest. A point that is still pending counts as an average one (a "constant
// liar"), which spreads the next proposals out.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tuner/search/build_model.hpp"
#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/search.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_candidates = 20'000;
constexpr std::size_t sampled_candidates = 12'000;
constexpr std::size_t most_observations = 300;  // The model's cost grows with their square.
constexpr float least_gain = 0.2F;  // The exploration margin, in standard deviations of the ranks.

constexpr float too_late_factor = 1e-3F;  // For a build that would outlast the time budget.

float expected_improvement(float gain, float deviation) {
  const float z = gain / deviation;
  if (z < -8) return 1e-20F / -z;  // Avoids cancellation, and keeps the scores in order.
  return gain * std::erfc(-z / std::numbers::sqrt2_v<float>) / 2 +
         deviation * std::exp(-z * z / 2) * std::numbers::inv_sqrtpi_v<float> /
             std::numbers::sqrt2_v<float>;
}

class Guided final : public Search {
 public:
  Guided(const Domain& domain, const SearchOptions& options)
      : domain_(domain),
        random_(options.seed),
        starts_(options.first_points),
        model_(domain.axes()),
        builds_(domain.axes()) {
    std::set<Point> drawn(starts_.begin(), starts_.end());
    if (options.has_default && drawn.insert(domain.at(0)).second) starts_.push_back(domain.at(0));
    for (std::optional<Point> point;
         starts_.size() < random_starts && (point = draw_unseen(domain, drawn, random_));) {
      drawn.insert(starts_.emplace_back(*point));
    }
  }

  std::optional<Point> next(double seconds_left) override {
    std::optional<Point> point;
    if (path_.size() < starts_.size()) {
      point = starts_[path_.size()];
    } else {
      // Until the starts have their results, the model knows too little to beat chance.
      point = results_ < random_starts ? draw_unseen(domain_, taken_, random_)
                                       : most_promising(seconds_left);
    }
    if (point) taken_.insert(path_.emplace_back(*point));
    times_.resize(path_.size(), NAN);
    return point;
  }

  bool learns() const override { return true; }

  void tell(const Point& point, double cost) override {
    times_.at(path_.rend() - std::find(path_.rbegin(), path_.rend(), point) - 1) = cost;
    ++results_;
  }

  void tell_build(const Point& point, double seconds) override { builds_.add(point, seconds); }

  std::optional<double> expected_build_seconds(const Point& point) override {
    return builds_.is_ready() ? std::optional(builds_.seconds(point)) : std::nullopt;
  }

 private:
  std::optional<Point> most_promising(double seconds_left) {
    if (domain_.counted() && static_cast<double>(path_.size()) >= domain_.size())
      return std::nullopt;
    if (steps_to_refit_-- == 0) refit();

    const Eigen::VectorXf targets = ranks(modelled_);
    const GaussianProcess::Prediction predicted = model_.predict(targets);
    const float to_beat = targets.minCoeff() - least_gain;
    for (int i = 0; i < std::ssize(scores_); ++i) {
      if (scores_[i] < 0) continue;
      scores_[i] =
          std::max(0.0F, expected_improvement(to_beat - predicted.mean[i], predicted.deviation[i]));
      if (!builds_.is_ready()) continue;
      const auto seconds = static_cast<float>(builds_.seconds(candidates_[i]));
      scores_[i] *= (seconds > seconds_left ? too_late_factor : 1) / seconds;
    }
    const auto best = static_cast<int>(std::ranges::max_element(scores_) - scores_.begin());
    if (scores_[best] < 0) return draw_unseen(domain_, taken_, random_);
    scores_[best] = -1;
    model_.observe(best);
    modelled_.push_back(path_.size());
    return candidates_[best];
  }

  /// The ranks of those steps' times, scaled to a mean of 0 and a deviation of at most 1. A pending
  /// time is NaN and so gets the mean rank.
  Eigen::VectorXf ranks(const std::vector<std::size_t>& steps) const {
    Eigen::ArrayXd times(steps.size());
    for (int i = 0; i < times.size(); ++i) times[i] = times_[steps[i]];
    Eigen::VectorXf centred(times.size());
    for (int i = 0; i < times.size(); ++i)
      centred[i] = static_cast<float>((times < times[i]).count() - (times > times[i]).count());
    return centred.normalized() * std::sqrt(static_cast<float>((!times.isNaN()).count()));
  }

  void refit() {
    modelled_.resize(path_.size());
    std::iota(modelled_.begin(), modelled_.end(), 0);
    std::ranges::stable_sort(modelled_, {}, [&](std::size_t step) {
      return std::isnan(times_[step]) ? INFINITY : times_[step];
    });
    if (modelled_.size() > most_observations) {
      std::shuffle(modelled_.begin() + most_observations / 2, modelled_.end(), random_);
      modelled_.resize(most_observations);
    }
    std::vector<std::size_t> known = modelled_;
    std::erase_if(known, [&](std::size_t step) { return std::isnan(times_[step]); });
    model_.learn(points_at(known), ranks(known));
    std::vector<Point> points = points_at(modelled_);

    const std::set<Point> others = choose_candidates(points);
    std::vector<int> observed(points.size());
    std::iota(observed.begin(), observed.end(), 0);
    candidates_ = std::move(points);
    scores_.assign(candidates_.size(), -1);
    std::ranges::set_difference(others, taken_, std::back_inserter(candidates_));
    scores_.resize(candidates_.size(), 0);

    steps_to_refit_ = static_cast<int>(known.size() / (known.size() < 60 ? 8 : 4));
    model_.condition(candidates_, observed, steps_to_refit_ + 1);
  }

  std::vector<Point> points_at(const std::vector<std::size_t>& steps) const {
    std::vector<Point> points(steps.size());
    std::ranges::transform(steps, points.begin(), [&](std::size_t step) { return path_[step]; });
    return points;
  }

  /// The points to score: all of a small space, or else the previous top scorers, mutations of
  /// those and of the fastest points, and a random sample.
  std::set<Point> choose_candidates(const std::vector<Point>& fastest_first) {
    std::set<Point> chosen;
    if (domain_.listed() && domain_.size() <= most_candidates) {
      for (std::uint64_t i = 0; static_cast<double>(i) < domain_.size(); ++i)
        chosen.insert(domain_.at(i));
      return chosen;
    }
    std::vector<Point> parents;
    for (const int candidate : top_candidates(sampled_candidates / 6))
      chosen.insert(candidates_[candidate]);
    for (const int candidate : top_candidates(10)) parents.push_back(candidates_[candidate]);
    parents.insert(parents.end(), fastest_first.begin(),
                   fastest_first.begin() + std::min<std::size_t>(10, fastest_first.size()));
    for (std::size_t tries = 0; tries < sampled_candidates; ++tries) {
      // A quarter of the mutations start from the fastest point.
      const Point point =
          mutated(tries % 4 == 0 ? fastest_first[0] : parents[random_() % parents.size()]);
      if (!chosen.contains(point) && domain_.contains(point)) chosen.insert(point);
    }
    // An uncounted space is sampled by rejection, which can be slow, so it gets fewer draws.
    const std::size_t draws =
        domain_.counted() ? sampled_candidates - std::min(sampled_candidates / 3 * 2, chosen.size())
                          : 500;
    std::optional<Point> point;
    for (std::size_t i = 0; i < draws && (point = domain_.draw(random_)); ++i)
      chosen.insert(*point);
    return chosen;
  }

  Point mutated(Point point) {
    for (std::uint64_t changes = 1 + random_() % 4; changes > 0; --changes) {
      const std::size_t axis = random_() % point.size();
      point[axis] = static_cast<int>(random_() % domain_.axes()[axis].values.size());
    }
    return point;
  }

  std::vector<int> top_candidates(std::size_t count) const {
    std::vector<int> open;
    for (int i = 0; i < std::ssize(scores_); ++i) {
      if (scores_[i] >= 0) open.push_back(i);
    }
    const auto end = open.begin() + std::min(count, open.size());
    std::ranges::partial_sort(open, end, std::greater(), [&](int i) { return scores_[i]; });
    return {open.begin(), end};
  }

  const Domain& domain_;
  Random random_;
  std::vector<Point> starts_;
  std::vector<Point> path_;
  std::vector<double> times_;  ///< One for each point of `path_`. NaN while it is pending.
  std::set<Point> taken_;

  std::size_t results_ = 0;

  GaussianProcess model_;
  BuildModel builds_;
  std::vector<std::size_t> modelled_;  ///< Indices into `path_`, in the model's order.
  std::vector<Point> candidates_;
  std::vector<float> scores_;  ///< By candidate. Negative once proposed.
  int steps_to_refit_ = 0;
};

}  // namespace

std::unique_ptr<Search> guided_search(const Domain& domain, const SearchOptions& options) {
  return std::make_unique<Guided>(domain, options);
}

}  // namespace tilewright
