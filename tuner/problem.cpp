#include "tuner/problem.hpp"

#include <fmt/core.h>

#include <array>

#include "tilewright/error.hpp"

namespace tilewright {

constexpr std::array<std::string_view, 3> place_names = {"device", "pinned", "pageable"};

Problem Problem::limited_by_default(std::size_t limit) const {
  Problem limited = *this;
  limited.memory_limit = memory_limit.value_or(limit);
  return limited;
}

std::int64_t Config::operator[](std::string_view name) const {
  const auto found = values.find(name);
  if (found == values.end()) throw Error(fmt::format("{} has no parameter {}", variant, name));
  return found->second;
}

std::string_view to_string(Place place) { return place_names.at(static_cast<std::size_t>(place)); }

Place parse_place(std::string_view text) {
  for (const Place place : {Place::device, Place::pinned, Place::pageable}) {
    if (text == to_string(place)) return place;
  }
  throw InputError(fmt::format("'{}' is no place for data: use device, pinned or pageable", text));
}

std::string to_string(const Problem& problem) {
  return fmt::format("{}/{}/{}/{}{}", problem.op, problem.dtype, format_shape(problem.shape),
                     to_string(problem.data),
                     problem.memory_limit ? "@" + exact_bytes(*problem.memory_limit) : "");
}

Problem parse_problem(std::string_view text) {
  const std::vector<std::string> parts = split(text, '/');
  const std::vector<std::string> place = split(parts.back(), '@');
  if (parts.size() != 4 || place.size() > 2) {
    throw InputError(fmt::format(
        "'{}' is not op/dtype/shape/place: write, say, transpose/f32/4096x4096/pinned@16MiB",
        text));
  }
  Problem problem = {parts[0], parts[1], parse_shape(parts[2]), parse_place(place[0])};
  if (place.size() == 2) problem.memory_limit = parse_bytes(place[1]);
  return problem;
}

std::string format_values(const Config& config) {
  std::string text;
  for (const auto& [name, value] : config.values) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", name, value);
  }
  return text;
}

std::string to_string(const Config& config) {
  return config.values.empty() ? config.variant : config.variant + " " + format_values(config);
}

}  // namespace tilewright
