#include "runtime/core/space.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "runtime/core/domain.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr double most_combinations = 1e6;

/// Calls `visit` on each configuration until it returns false. The last parameter turns fastest.
bool walk(const Space& space, std::size_t next, Config& config,
          const std::function<bool(const Config&)>& visit) {
  if (next == space.parameters.size()) return !space.admits(config) || visit(config);
  const Parameter& parameter = space.parameters[next];
  for (const Value& value : parameter.values) {
    config.values[parameter.name] = value;
    if (!walk(space, next + 1, config, visit)) return false;
  }
  return true;
}

void keep_variants(std::vector<Space>& spaces, const std::vector<std::string>& wanted,
                   std::string_view device) {
  std::vector<std::string> known(spaces.size());
  std::ranges::transform(spaces, known.begin(), &Space::variant);
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) == 0) {
      throw InputError(fmt::format("there is no variant '{}' for this problem on {}: use {}", name,
                                   device, fmt::join(known, ", ")));
    }
  }
  std::erase_if(spaces, [&](const Space& space) {
    return wanted.empty() ? space.only_when_named : std::ranges::count(wanted, space.variant) == 0;
  });
}

}  // namespace

bool Space::admits(const Config& config) const {
  if (config.variant != variant || config.values.size() != parameters.size()) return false;
  std::vector<const Value*> values;
  for (const Parameter& own : parameters) {
    const auto given = config.values.find(own.name);
    if (given == config.values.end() ||
        (constraint && !std::holds_alternative<std::int64_t>(given->second)))
      return false;
    values.push_back(&given->second);
  }
  std::int64_t work = 0;
  return constraint ? constraint(config)
                    : std::ranges::all_of(conditions, [&](const Condition& condition) {
                        return condition.holds(values, work);
                      });
}

std::vector<Config> Space::configs() const {
  double combinations = 1;
  for (const Parameter& parameter : parameters) combinations *= parameter.values.size();
  if (combinations > most_combinations) {
    throw InputError(
        fmt::format("{} has {:.0f} combinations, over the limit of {:.0f}: set fewer values",
                    variant, combinations, most_combinations));
  }
  std::vector<Config> found;
  Config scratch = {.variant = variant};
  walk(*this, 0, scratch, [&](const Config& config) {
    found.push_back(config);
    return true;
  });
  return found;
}

std::optional<Config> Space::default_config() const {
  if (!constraint) return first_of_product(*this);
  Config config = {.variant = variant};
  const bool exhausted = walk(*this, 0, config, [](const Config&) { return false; });
  return exhausted ? std::nullopt : std::optional(config);
}

bool admitted(const std::vector<Space>& spaces, const Config& config) {
  return std::ranges::any_of(spaces, [&](const Space& space) { return space.admits(config); });
}

void Selection::set(std::string_view assignments) {
  std::string name;
  for (const std::string& piece : split(assignments, ',')) {
    const std::vector<std::string> sides = split(piece, '=');
    if (sides.size() == 2) name = sides[0];
    if (sides.size() > 2 || name.empty()) {
      throw InputError(
          fmt::format("'{}' does not set a parameter: write, say, tile=32,64", assignments));
    }
    const Value value = parse_value(sides.back());
    if (std::ranges::count(values[name], value) == 0) values[name].push_back(value);
  }
}

std::vector<Space> select(std::vector<Space> spaces, const Selection& selection,
                          std::string_view device) {
  keep_variants(spaces, selection.variants, device);
  std::set<std::string> known;
  for (Space& space : spaces) {
    for (Parameter& parameter : space.parameters) {
      known.insert(parameter.name);
      const auto given = selection.values.find(parameter.name);
      if (given != selection.values.end()) parameter.values = given->second;
    }
  }
  for (const auto& [name, values] : selection.values) {
    if (known.contains(name)) continue;
    throw InputError(fmt::format(
        "there is no parameter '{}' for this problem: {}", name,
        known.empty() ? "leave it out" : fmt::format("use {}", fmt::join(known, ", "))));
  }
  // Variants with none of the named parameters are dropped, or one could win in place of the one
  // that the user meant.
  if (selection.variants.empty() && !selection.values.empty()) {
    std::erase_if(spaces, [&](const Space& space) {
      return std::ranges::none_of(space.parameters, [&](const Parameter& parameter) {
        return selection.values.contains(parameter.name);
      });
    });
  }
  return spaces;
}

}  // namespace tilewright
