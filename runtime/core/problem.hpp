#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "device/device.hpp"
#include "io/quantities.hpp"

namespace tilewright {

/// What is to be computed. The operation gives the type and the shape their meaning.
struct Problem {
  std::string op{};
  std::string dtype{};
  Shape shape{};
  Place data = Place::device;
  std::optional<std::size_t> memory_limit{};
  Objective objective = Objective::time;
  std::vector<int> axes{};  ///< Only for `permute`: the input's axis for each of the output's.

  /// Whether it is a user's own kernel, which may share its name with a built-in operation.
  bool is_users() const { return dtype == "user"; }
  bool streamed() const { return data != Place::device; }
  /// This problem, with `limit` if it has none of its own.
  Problem limited_by_default(std::size_t limit) const;
  bool operator==(const Problem&) const = default;
};

/// A tuning parameter's value. Those of the built-in kernels are all whole numbers.
using Value = std::variant<std::int64_t, double, std::string>;

/// As a macro would have it: a real number keeps its point, and a text has no quotes.
std::string format_value(const Value& value);
/// A whole number if it reads as one, or else a real number, or else a text.
Value parse_value(std::string_view text);

/// How a problem is computed: a variant, and a value for each of its parameters.
struct Config {
  std::string variant{};
  std::map<std::string, Value, std::less<>> values{};

  /// The parameter must exist, and be a whole number.
  std::int64_t operator[](std::string_view name) const;
  bool operator==(const Config&) const = default;
  bool operator<(const Config& other) const {
    return std::tie(variant, values) < std::tie(other.variant, other.values);
  }
};

std::string_view to_string(Place place);
Place parse_place(std::string_view text);
std::string_view to_string(Objective objective);
Objective parse_objective(std::string_view text);

/// "2,0,-1", or as Python prints a tuple or a list. Whether they suit a shape is not checked.
std::vector<int> parse_axes(std::string_view text);
/// "96x75x80", or "96x75x80:2,0,1" if it has axes.
std::string format_shape_and_axes(const Problem& problem);

/// "transpose/f32/8192x8192/pinned@256MiB", as in the names of benchmarks. It ends in
/// ":energy" if that is the objective.
std::string to_string(const Problem& problem);
Problem parse_problem(std::string_view text);

/// "threads=256,tile=64", as `--set` takes it.
std::string format_values(const Config& config);
/// "padded threads=256,tile=64".
std::string to_string(const Config& config);

}  // namespace tilewright
