#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/core/problem.hpp"

namespace tilewright {

struct Parameter {
  std::string name;
  std::vector<Value> values;  ///< The most promising first.
};

/// A rule on a few parameters, which can cut a walk through the space short once those are set.
struct Condition {
  std::vector<std::size_t> uses;
  /// Gets a value for each parameter, of which only those that it uses need be set. It adds what it
  /// cost to `work`.
  std::function<bool(std::span<const Value* const> values, std::int64_t& work)> holds;
};

/// The configurations of one variant, for one problem on one device. It has either a constraint,
/// and is small enough to list, or conditions, and may be of any size.
struct Space {
  std::string variant;
  std::vector<Parameter> parameters;
  /// Holds for any values, listed or not, with which the variant runs correctly within the limit.
  std::function<bool(const Config&)> constraint;
  bool only_when_named = false;  ///< Left out of a search that does not ask for it.
  std::vector<Condition> conditions{};

  bool admits(const Config& config) const;
  /// Every combination of the listed values that meets the constraint, the most promising first.
  std::vector<Config> configs() const;
  /// The first of those, if there is one.
  std::optional<Config> default_config() const;
};

bool admitted(const std::vector<Space>& spaces, const Config& config);

/// What `--variant`, `--set` and `--streams` ask for.
struct Selection {
  std::vector<std::string> variants{};
  /// They replace a parameter's listed values, in each variant that has it. A variant that has none
  /// of them is left out, unless it is named.
  std::map<std::string, std::vector<Value>> values{};

  /// Takes "tile=32,threads=256", "tile=16,32,64", or a mix.
  void set(std::string_view assignments);
};

/// Throws InputError for an unknown variant or parameter, and names those that exist. `device`
/// names the one that the spaces are for, as another may have the variant.
std::vector<Space> select(std::vector<Space> spaces, const Selection& selection,
                          std::string_view device);

}  // namespace tilewright
