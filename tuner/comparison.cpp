#include "tuner/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace tilewright {
namespace {

bool clearly_slower(const Timing& one, const Timing& other, double tolerance) {
  return one.low_ms > other.high_ms && one.median_ms > (1 + tolerance) * other.median_ms;
}

Verdict judge(const Entry& before, const Entry& after, double tolerance) {
  if (clearly_slower(after.timing, before.timing, tolerance)) return Verdict::slower;
  return clearly_slower(before.timing, after.timing, tolerance) ? Verdict::faster
                                                                : Verdict::within_noise;
}

void add_doubts(std::vector<std::string>& warnings, const Entry& before, const Entry& after,
                double tolerance) {
  const auto warn = [&](const std::string& text) {
    if (std::ranges::count(warnings, text) == 0) warnings.push_back(text);
  };
  const std::string name = to_string(before.problem);
  if (before.timing == after.timing) warn(name + " is one and the same measurement in both");
  if (after.timing.median_ms > (1 + tolerance) * before.timing.median_ms &&
      after.timing.low_ms <= before.timing.high_ms)
    warn(name + " may be slower, but its samples scatter too much to tell");
  if (before.toolchain != after.toolchain)
    warn(fmt::format("the toolchains differ: {} and {}", before.toolchain, after.toolchain));
  if (before.cache != after.cache)
    warn(fmt::format("{} was timed {} and then {}", name, to_string(before.cache),
                     to_string(after.cache)));
  for (const Entry* const entry : {&before, &after}) {
    if (entry->conditions && entry->conditions->disturbed())
      warn(fmt::format("{} was disturbed: {}", name, to_string(*entry->conditions)));
  }
}

}  // namespace

std::string_view to_string(Verdict verdict) {
  constexpr std::array names = {"faster", "slower", "within noise", "only in old", "only in new"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::size_t Comparison::count(Verdict verdict) const {
  return std::ranges::count(changes, verdict, &Change::verdict);
}

Comparison compare(const Store& before, const Store& after, std::optional<double> tolerance) {
  Comparison result;
  if (before.device.name != after.device.name) {
    result.warnings.push_back(
        fmt::format("the devices differ: {} and {}", before.device.name, after.device.name));
  }
  for (const Entry& old : before.entries) {
    const auto now = std::ranges::find(after.entries, old.problem, &Entry::problem);
    if (now == after.entries.end()) {
      result.changes.push_back({old.problem, old, {}, Verdict::removed});
      continue;
    }
    const double share = tolerance.value_or(old.problem.streamed() ? 0.05 : 0.02);
    result.changes.push_back({old.problem, old, *now, judge(old, *now, share)});
    add_doubts(result.warnings, old, *now, share);
  }
  if (const std::size_t gone = result.count(Verdict::removed))
    result.warnings.push_back(fmt::format("the new results lack {} of the old problems", gone));
  for (const Entry& now : after.entries) {
    if (std::ranges::count(before.entries, now.problem, &Entry::problem) == 0)
      result.changes.push_back({now.problem, {}, now, Verdict::added});
  }
  return result;
}

}  // namespace tilewright
