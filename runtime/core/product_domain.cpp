// Parameters that no condition ties together are independent. So the space is a product of groups,
// each of which is listed by itself, and a space far too large to list often has only small groups.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "runtime/core/domain.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr double always_listed = 2e7;  // Combinations in a group, before its conditions.
constexpr std::int64_t work_to_list = 800'000'000;  // A unit is a few nanoseconds.
constexpr std::int64_t work_to_try = 60'000'000;
constexpr int probes_for_a_size = 4000;

/// Sets a group's parameters one by one, and tests each condition as soon as it can be.
class Group {
 public:
  Group(const Space& space, std::vector<std::size_t> axes)
      : space_(&space), axes_(std::move(axes)), due_(axes_.size()) {
    for (const Condition& condition : space.conditions) {
      const auto last = std::find_first_of(axes_.rbegin(), axes_.rend(), condition.uses.begin(),
                                           condition.uses.end());
      if (last != axes_.rend()) due_[axes_.rend() - last - 1].push_back(&condition);
    }
    for (const std::size_t axis : axes_) combinations_ *= count(axis);
  }

  /// Lists its points, or else estimates how many there are.
  void survey() {
    Walk walk(*space_, combinations_ <= always_listed ? work_to_list : work_to_try);
    const auto keep = [&](std::uint64_t code) {
      codes_.push_back(code);
      return static_cast<double>(codes_.size()) <= always_listed;
    };
    listed_ = combinations_ < 0x1p63 && visit(walk, 0, 0, keep);
    size_ = static_cast<double>(codes_.size());
    if (listed_) return;
    codes_ = {};

    // Knuth's estimate: the mean, over random descents, of the product of the choices on the way.
    Random random;
    walk.work_left = work_to_try;
    double sum = 0;
    int probes = 0;
    for (; (probes < probes_for_a_size || sum == 0) && walk.work_left > 0; ++probes)
      sum += descend(walk, random);
    size_ = std::max({1.0, size_, std::round(sum / probes)});
  }

  bool listed() const { return listed_; }
  double size() const { return size_; }

  void set(std::uint64_t index, Point& point) const {
    std::uint64_t code = codes_.at(index);
    for (std::size_t depth = axes_.size(); depth-- > 0;) {
      point[axes_[depth]] = static_cast<int>(code % count(axes_[depth]));
      code /= count(axes_[depth]);
    }
  }

  /// Sets the group's axes to its first valid values, or returns false if there are none. Throws
  /// InputError if the search for them runs out of work.
  bool set_first(Point& point) const {
    Walk walk(*space_, combinations_ <= always_listed ? work_to_list : work_to_try);
    if (visit(walk, 0, 0, [](std::uint64_t) { return false; })) return false;
    if (walk.work_left > 0) return copy(walk, point);
    Random random;
    if (set_at_random(random, point)) return true;
    throw InputError(
        fmt::format("the conditions on {} are too costly, or too rarely met, to find a "
                    "configuration: simplify them, or give defaults that meet them",
                    space_->parameters[axes_[0]].name));
  }

  bool set_at_random(Random& random, Point& point) const {
    if (listed_) {
      set(random() % codes_.size(), point);
      return true;
    }
    for (Walk walk(*space_, work_to_try); walk.work_left > 0;) {
      if (descend(walk, random) > 0) return copy(walk, point);
    }
    return false;
  }

 private:
  struct Walk {
    Walk(const Space& space, std::int64_t work)
        : point(space.parameters.size()), values(point.size()), work_left(work) {}

    Point point;
    std::vector<const Value*> values;
    std::int64_t work_left;
  };

  int count(std::size_t axis) const {
    return static_cast<int>(space_->parameters[axis].values.size());
  }

  bool copy(const Walk& walk, Point& point) const {
    for (const std::size_t axis : axes_) point[axis] = walk.point[axis];
    return true;
  }

  bool try_value(Walk& walk, std::size_t depth, int index) const {
    const std::size_t axis = axes_[depth];
    walk.point[axis] = index;
    walk.values[axis] = &space_->parameters[axis].values[index];
    std::int64_t work = 1;
    const bool met = std::ranges::all_of(due_[depth], [&](const Condition* condition) {
      return condition->holds(walk.values, work);
    });
    walk.work_left -= work;
    return met;
  }

  /// A depth-first search that calls `found` on each valid point. Returns false if it ended early,
  /// because `found` returned false or the work ran out.
  template <class Found>
  bool visit(Walk& walk, std::size_t depth, std::uint64_t code, const Found& found) const {
    if (depth == axes_.size()) return found(code);
    const int values = count(axes_[depth]);
    for (int index = 0; index < values; ++index) {
      const bool met = try_value(walk, depth, index);
      if (walk.work_left <= 0 || (met && !visit(walk, depth + 1, code * values + index, found)))
        return false;
    }
    return true;
  }

  /// Picks a valid value at random for each axis in turn. Returns the product of the numbers of
  /// valid values, or 0 at a dead end.
  double descend(Walk& walk, Random& random) const {
    double paths = 1;
    for (std::size_t depth = 0; depth < axes_.size(); ++depth) {
      std::vector<int> open;
      for (int index = 0; index < count(axes_[depth]) && walk.work_left > 0; ++index) {
        if (try_value(walk, depth, index)) open.push_back(index);
      }
      if (open.empty()) return 0;
      try_value(walk, depth, open[random() % open.size()]);
      paths *= static_cast<double>(open.size());
    }
    return paths;
  }

  const Space* space_;
  std::vector<std::size_t> axes_;
  std::vector<std::vector<const Condition*>> due_;  ///< The conditions to test at each depth.
  double combinations_ = 1;
  bool listed_ = false;
  double size_ = 0;
  std::vector<std::uint64_t> codes_;  ///< The valid points, as mixed-radix numbers.
};

std::vector<Group> groups_of(const Space& space) {
  std::vector<std::size_t> label(space.parameters.size());
  std::iota(label.begin(), label.end(), 0);
  for (const Condition& condition : space.conditions) {
    for (const std::size_t axis : condition.uses) {
      std::ranges::replace(label, std::size_t{label[axis]}, std::size_t{label[condition.uses[0]]});
    }
  }
  // Parameters go first if a condition on few parameters uses them, so that the search prunes
  // early.
  std::vector<std::size_t> smallest_use(label.size(), label.size());
  for (const Condition& condition : space.conditions) {
    for (const std::size_t axis : condition.uses)
      smallest_use[axis] = std::min(smallest_use[axis], condition.uses.size());
  }
  std::map<std::size_t, std::vector<std::size_t>> members;
  for (std::size_t axis = 0; axis < label.size(); ++axis) members[label[axis]].push_back(axis);
  std::vector<Group> groups;
  for (auto& [own, axes] : members) {
    std::ranges::stable_sort(axes, {}, [&](std::size_t axis) { return smallest_use[axis]; });
    groups.emplace_back(space, axes);
  }
  return groups;
}

Config config_at(const Space& space, const Point& point) {
  Config config = {space.variant};
  for (std::size_t axis = 0; axis < point.size(); ++axis) {
    config.values[space.parameters[axis].name] = space.parameters[axis].values[point[axis]];
  }
  return config;
}

std::optional<Point> first_point(const Space& space, const std::vector<Group>& groups) {
  Point point(space.parameters.size());
  const bool found =
      std::ranges::all_of(groups, [&](const Group& group) { return group.set_first(point); });
  // A condition on no parameter belongs to no group.
  return found && space.admits(config_at(space, point)) ? std::optional(point) : std::nullopt;
}

class ProductDomain final : public Domain {
 public:
  explicit ProductDomain(Space space)
      : space_(std::move(space)), groups_(groups_of(space_)), first_(first_point(space_, groups_)) {
    if (!first_) return;
    size_ = 1;
    for (Group& group : groups_) {
      group.survey();
      size_ *= group.size();
    }
  }

  const std::vector<Parameter>& axes() const override { return space_.parameters; }
  double size() const override { return size_; }
  bool counted() const override { return !first_ || std::ranges::all_of(groups_, &Group::listed); }
  bool listed() const override { return counted() && size_ < 0x1p53; }

  Point at(std::uint64_t index) const override {
    Point point = first_.value();
    for (auto group = groups_.rbegin(); index > 0; ++group) {
      const auto count = static_cast<std::uint64_t>(group->size());
      group->set(index % count, point);
      index /= count;
    }
    return point;
  }

  std::optional<Point> draw(Random& random) const override {
    Point point(axes().size());
    const bool found = std::ranges::all_of(
        groups_, [&](const Group& group) { return group.set_at_random(random, point); });
    return found ? std::optional(point) : std::nullopt;
  }

  bool contains(const Point& point) const override { return space_.admits(config(point)); }
  Config config(const Point& point) const override { return config_at(space_, point); }

  std::optional<Point> point_of(const Config& wanted) const override {
    Point point;
    for (const auto& [name, values] : axes()) {
      const auto own = wanted.values.find(name);
      const auto value =
          own == wanted.values.end() ? values.end() : std::ranges::find(values, own->second);
      if (value == values.end()) return std::nullopt;
      point.push_back(static_cast<int>(value - values.begin()));
    }
    return config(point) == wanted && contains(point) ? std::optional(point) : std::nullopt;
  }

 private:
  Space space_;
  std::vector<Group> groups_;
  std::optional<Point> first_;
  double size_ = 0;
};

}  // namespace

std::unique_ptr<Domain> product_domain(Space space) {
  return std::make_unique<ProductDomain>(std::move(space));
}

std::optional<Config> first_of_product(const Space& space) {
  const std::optional<Point> point = first_point(space, groups_of(space));
  return point ? std::optional(config_at(space, *point)) : std::nullopt;
}

}  // namespace tilewright
