#include "kernels/solve/detail/phases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <unordered_map>

#include "kernels/solve/detail/packet.cuh"

namespace tilewright::sparse {
namespace {

constexpr double most_residual = 16 * std::numeric_limits<double>::epsilon();
constexpr int probe_count = 3;

/// Consecutive levels, and the inverse of the triangle that their rows form among themselves.
class InvertedRun {
 public:
  InvertedRun(int size, Index fill) : first_spare_(size), fill_left_(fill) {}

  /// If it returns false, the run keeps its earlier levels, and must be given no more.
  bool try_to_add(const Phase& level) {
    const std::size_t before = inverse_.updates.size();
    const bool added =
        before + level.updates.size() <= spare_slots &&
        std::ranges::all_of(level.updates, [&](const Update& row) { return add(row); });
    if (!added) {
      sums_.updates.resize(before);
      inverse_.updates.resize(before);
    }
    return added;
  }

  void append_to(Phases& phases) const { phases.insert(phases.end(), {sums_, inverse_}); }

 private:
  /// A test of stability for one row: a made-up solution, its right-hand side, and what the inverse
  /// computes from that. An inverse is at its worst where the solution is no larger than that side.
  struct Probe {
    double exact;
    double right;
    double computed;
  };

  bool add(const Update& row) {
    const auto member = static_cast<int>(inverse_.updates.size());
    Update& sum = sums_.updates.emplace_back(Update{first_spare_ + member, {{1, row.target}}});
    std::vector<Term> inner;
    std::map<int, double> weights = {{sum.target, 1}};
    for (const auto& [weight, source] : row.terms) {
      const auto other = members_.find(source);
      if (other == members_.end()) {
        sum.terms.push_back({weight, source});
        continue;
      }
      inner.push_back({weight, other->second});
      for (const Term& term : inverse_.updates[other->second].terms)
        weights[term.index] += weight * term.weight;
    }
    Update& inverse = inverse_.updates.emplace_back(Update{row.target, {}});
    for (const auto& [source, weight] : weights) inverse.terms.push_back({weight, source});
    members_[row.target] = member;
    fill_left_ -= std::ssize(inverse.terms) - std::ssize(inner);
    return fill_left_ >= 0 && passes_residual_check(inner, inverse);
  }

  bool passes_residual_check(const std::vector<Term>& inner, const Update& inverse) {
    for (int i = 0; i < probe_count; ++i) {
      std::vector<Probe>& probes = probes_[i];
      const double exact = random_value(i, inverse.target);
      Probe& own = probes.emplace_back(Probe{exact, exact, 0});
      for (const auto& [weight, member] : inner) own.right -= weight * probes[member].exact;
      for (const auto& [weight, slot] : inverse.terms)
        own.computed += weight * probes[slot - first_spare_].right;

      double residual = own.right - own.computed;
      double size = std::abs(exact);
      for (const auto& [weight, member] : inner) {
        residual += weight * probes[member].computed;
        size += std::abs(weight * probes[member].exact);
      }
      if (!(std::abs(residual) <= most_residual * size)) return false;
    }
    return true;
  }

  int first_spare_;
  Index fill_left_;
  Phase sums_ = {.adds = false};
  Phase inverse_ = {.adds = false};
  std::unordered_map<int, int> members_;  ///< By slot, a row's place in both phases.
  std::array<std::vector<Probe>, probe_count> probes_;
};

}  // namespace

// A row of L is scheduled as early as possible, and a row of U as late as possible.
std::vector<int> depths_of(const Columns& triangle) {
  std::vector<int> depth(triangle.size());
  for (int col = 0; col < triangle.size(); ++col) {
    for (const auto& [value, row] : triangle[col]) {
      const int inner = std::max(row, col);
      depth[inner] = std::max(depth[inner], depth[std::min(row, col)] + 1);
    }
  }
  return depth;
}

Phases levels_of(const Lu& lu, Substitution direction) {
  const int n = lu.size();
  const bool forward = direction == Substitution::forward;
  const Columns& triangle = forward ? lu.below : lu.above;
  const std::vector<int> depth = depths_of(triangle);
  std::vector<std::vector<Term>> rows(n);
  for (int col = 0; col < n; ++col) {
    for (const Term& entry : triangle[col]) {
      const auto [weight, slot] = scaled_term(lu, triangle, col, entry);
      rows[slot].push_back({weight, lu.col_order[col]});
    }
  }

  Phases levels(n == 0 ? 0 : std::ranges::max(depth) + 1);
  for (int row = 0; row < n; ++row) {
    const int slot = lu.col_order[row];
    if (!rows[slot].empty()) levels[depth[row]].updates.push_back({slot, std::move(rows[slot])});
  }
  std::erase_if(levels, [](const Phase& level) { return level.updates.empty(); });
  if (!forward) std::ranges::reverse(levels);
  return levels;
}

Phases with_inverses(const Phases& levels, int size, Index fill) {
  Phases phases;
  for (std::size_t first = 0; first < levels.size();) {
    InvertedRun run(size, fill);
    std::size_t end = first;
    while (end < levels.size() && run.try_to_add(levels[end])) ++end;
    if (end - first > 2) {
      run.append_to(phases);
      first = end;
    } else {
      phases.push_back(levels[first++]);
    }
  }
  return phases;
}

}  // namespace tilewright::sparse
