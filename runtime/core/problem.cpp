#include "runtime/core/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <sstream>

#include "tilewright/error.hpp"

namespace tilewright {

constexpr std::array<std::string_view, 3> place_names = {"device", "pinned", "pageable"};
constexpr std::string_view energy_suffix = ":energy";

Problem Problem::limited_by_default(std::size_t limit) const {
  Problem limited = *this;
  limited.memory_limit = memory_limit.value_or(limit);
  return limited;
}

std::int64_t Config::operator[](std::string_view name) const {
  const auto found = values.find(name);
  if (found == values.end()) throw Error(fmt::format("{} has no parameter {}", variant, name));
  return std::get<std::int64_t>(found->second);
}

std::string format_value(const Value& value) {
  const std::string text =
      std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
  const bool looks_whole = text.find_first_not_of("-0123456789") == std::string::npos;
  return std::holds_alternative<double>(value) && looks_whole ? text + ".0" : text;
}

Value parse_value(std::string_view text) {
  const auto reads_as = [text](auto& number) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end();
  };
  if (std::int64_t whole = 0; reads_as(whole)) return whole;
  if (double real = 0; reads_as(real) && std::isfinite(real)) return real;
  return std::string(text);
}

std::string_view to_string(Place place) { return place_names.at(static_cast<std::size_t>(place)); }

Place parse_place(std::string_view text) {
  for (const Place place : {Place::device, Place::pinned, Place::pageable}) {
    if (text == to_string(place)) return place;
  }
  throw InputError(fmt::format("'{}' is no place for data: use device, pinned or pageable", text));
}

std::string_view to_string(Objective objective) {
  return objective == Objective::time ? "time" : "energy";
}

Objective parse_objective(std::string_view text) {
  for (const Objective objective : {Objective::time, Objective::energy}) {
    if (text == to_string(objective)) return objective;
  }
  throw InputError(fmt::format("there is no objective '{}': use time or energy", text));
}

std::vector<int> parse_axes(std::string_view text) {
  const auto refuse = [&] {
    throw InputError(
        fmt::format("'{}' is not a list of axes: write whole numbers, such as 2,0,1", text));
  };
  std::string list(text);
  std::ranges::replace_if(
      list, [](char c) { return std::string_view("()[]").find(c) != std::string_view::npos; }, ' ');
  std::vector<int> axes;
  const std::vector<std::string> items = split(list, ',');
  for (const std::string& item : items) {
    const std::size_t before = axes.size();
    std::istringstream words(item);
    for (std::string word; words >> word;) {
      if (read_number(word, axes.emplace_back()) != std::errc{}) refuse();
    }
    if (axes.size() == before && &item != &items.back()) refuse();  // Python writes "(0,)".
  }
  if (axes.empty()) refuse();
  return axes;
}

std::string format_shape_and_axes(const Problem& problem) {
  return fmt::format("{}{}{}", format_shape(problem.shape), problem.axes.empty() ? "" : ":",
                     fmt::join(problem.axes, ","));
}

std::string to_string(const Problem& problem) {
  return fmt::format("{}/{}/{}/{}{}{}", problem.op, problem.dtype, format_shape_and_axes(problem),
                     to_string(problem.data),
                     problem.memory_limit ? "@" + exact_bytes(*problem.memory_limit) : "",
                     problem.objective == Objective::energy ? energy_suffix : "");
}

Problem parse_problem(std::string_view text) {
  const bool for_energy = text.ends_with(energy_suffix);
  if (for_energy) text.remove_suffix(energy_suffix.size());
  const std::vector<std::string> parts = split(text, '/');
  const std::vector<std::string> place = split(parts.back(), '@');
  if (parts.size() != 4 || place.size() > 2) {
    throw InputError(fmt::format(
        "'{}' is not op/dtype/shape/place: write, say, transpose/f32/4096x4096/pinned@16MiB",
        text));
  }
  const std::size_t colon = parts[2].find(':');
  Problem problem = {parts[0], parts[1], parse_shape(parts[2].substr(0, colon)),
                     parse_place(place[0])};
  if (colon != std::string::npos) problem.axes = parse_axes(parts[2].substr(colon + 1));
  if (place.size() == 2) problem.memory_limit = parse_bytes(place[1]);
  if (for_energy) problem.objective = Objective::energy;
  return problem;
}

std::string format_values(const Config& config) {
  std::string text;
  for (const auto& [name, value] : config.values) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, format_value(value));
  }
  return text;
}

std::string to_string(const Config& config) {
  return config.values.empty() ? config.variant : config.variant + " " + format_values(config);
}

}  // namespace tilewright
