#include "io/shape_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

void require_few(std::size_t count, std::string_view text) {
  if (count <= most_shapes) return;
  throw InputError(fmt::format("'{}' is over {} shapes: take larger steps", text, most_shapes));
}

std::vector<std::int64_t> values_of(const std::string& side) {
  const std::size_t dots = side.find("..");
  if (dots == std::string::npos) return parse_shape(side);
  const std::vector<std::string> rest = split(side.substr(dots + 2), '+');
  const auto number = [](const std::string& text) {
    return text.empty() ? 0 : parse_shape(text).at(0);
  };
  const std::int64_t first = number(side.substr(0, dots));
  const std::int64_t last = number(rest[0]);
  const std::int64_t step = rest.size() == 2 ? number(rest[1]) : 1;
  if (first < 1 || last < first || step < 1 || rest.size() > 2) {
    throw InputError(fmt::format(
        "'{}' is not a range: go up from 1 or more, as in 1024..8192 or 100..500+100", side));
  }
  std::vector<std::int64_t> values = {first};
  while (values.back() < last) {
    values.push_back(values.back() +
                     std::min(last - values.back(), rest.size() == 2 ? step : values.back()));
    require_few(values.size(), side);
  }
  return values;
}

/// Every combination of its sides' values.
std::vector<Shape> shapes_of(const std::string& item) {
  if (item.find("..") == std::string::npos) return {parse_shape(item)};
  std::vector<Shape> shapes = {{}};
  for (const std::string& side : split_sides(item)) {
    const std::vector<std::int64_t> values = values_of(side);
    require_few(shapes.size() * values.size(), item);
    std::vector<Shape> longer;
    for (const Shape& shape : shapes) {
      for (const std::int64_t value : values) longer.emplace_back(shape).push_back(value);
    }
    shapes = std::move(longer);
  }
  return shapes;
}

}  // namespace

std::vector<Shape> parse_shapes(std::string_view text, std::size_t sides) {
  std::vector<Shape> shapes;
  for (const std::string& group : split(text, ';')) {
    std::vector<std::string> items = split(group, ',');
    const bool plain =
        group.find("..") == std::string::npos && split_sides(group).size() == items.size();
    if (plain && parse_shape(group).size() == sides) items = {group};
    for (const std::string& item : items) {
      std::ranges::move(shapes_of(item), std::back_inserter(shapes));
      require_few(shapes.size(), text);
    }
  }
  return shapes;
}

}  // namespace tilewright
