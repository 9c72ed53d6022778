#include "io/quantities.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <optional>

#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using Units = std::map<std::string, double>;

constexpr std::array binary_units = {"B", "KiB", "MiB", "GiB", "TiB"};
constexpr double largest_quantity = 1e18;

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  std::int64_t value = 0;
  if (read_number(text, value) != std::errc{}) return std::nullopt;
  return value;
}

/// Parses a positive number with a case-insensitive unit, and returns it scaled by that unit.
std::optional<double> quantity(std::string_view text, const Units& units) {
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string unit(trim(text.substr(end - text.data())));
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::tolower(c); });
  if (error != std::errc{} || !units.contains(unit)) return std::nullopt;
  const double value = number * units.at(unit);
  return value > 0 && value < largest_quantity ? std::optional(value) : std::nullopt;
}

}  // namespace

std::size_t parse_bytes(std::string_view text) {
  Units units = {{"", 1}, {"b", 1}};
  double binary = 1;
  double decimal = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    units[prefix] = units[prefix + "i"] = units[prefix + "ib"] = binary *= 1024;
    units[prefix + "b"] = decimal *= 1000;
  }
  const std::optional<double> bytes = quantity(text, units);
  if (!bytes || *bytes < 1) {
    throw InputError(
        fmt::format("'{}' is not a size: write one above zero, such as 256MiB or 2GB", text));
  }
  return static_cast<std::size_t>(*bytes + 1e-3);  // 4.1 * 1e6 falls just short of 4100000.
}

std::vector<std::string> split_sides(std::string_view text) {
  std::string plain(text);
  for (const std::string_view times : {"X", "×", "*", ","}) {
    for (std::size_t at = 0; (at = plain.find(times, at)) != std::string::npos;) {
      plain.replace(at, times.size(), "x");
    }
  }
  return split(plain, 'x');
}

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string& piece : split_sides(text)) {
    const std::optional<std::int64_t> side = whole_number(piece);
    // A leading zero gives away a thousands separator: "20,000" is not 20 rows of 0.
    if (!side || *side < 0 || (piece.size() > 1 && piece[0] == '0')) {
      throw InputError(fmt::format(
          "'{}' is not a shape: write whole numbers, ungrouped, such as 20000 or 20000x300", text));
    }
    shape.push_back(*side);
  }
  return shape;
}

double parse_seconds(std::string_view text) {
  const Units units = {{"", 1},        {"ms", 1e-3},    {"s", 1},    {"sec", 1},
                       {"second", 1},  {"seconds", 1},  {"m", 60},   {"min", 60},
                       {"minute", 60}, {"minutes", 60}, {"h", 3600}, {"hour", 3600},
                       {"hours", 3600}};
  if (const std::optional<double> seconds = quantity(text, units)) return *seconds;
  throw InputError(
      fmt::format("'{}' is not a time: write one above zero, such as 60s or 5m", text));
}

double parse_percentage(std::string_view text) {
  if (trim(text) == "0" || trim(text) == "0%") return 0;
  if (const std::optional<double> fraction = quantity(text, {{"%", 0.01}})) return *fraction;
  throw InputError(fmt::format("'{}' is not a percentage: write one such as 5%", text));
}

std::int64_t parse_integer(std::string_view text) {
  if (const std::optional<std::int64_t> value = whole_number(trim(text))) return *value;
  throw InputError(fmt::format("'{}' is not a whole number: write one such as 64", text));
}

double parse_real(std::string_view text) {
  double value = 0;
  const std::errc error = read_number(text, value);
  if (error == std::errc{}) return value;
  if (error == std::errc::result_out_of_range)
    throw InputError(fmt::format("'{}' is beyond the range of a double", text));
  throw InputError(fmt::format("'{}' is not a number: write one such as 3 or -2.5e-3", text));
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.emplace_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string exact_bytes(std::size_t bytes) {
  std::size_t unit = 0;
  for (; bytes != 0 && bytes % kib == 0 && unit + 1 < binary_units.size(); ++unit) bytes /= kib;
  return fmt::format("{}{}", bytes, binary_units.at(unit));
}

std::string format_bytes(std::size_t bytes) {
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= kib && unit + 1 < binary_units.size(); ++unit) value /= kib;
  return fmt::format("{:.{}g} {}", value, value < 999 ? 3 : 4, binary_units.at(unit));
}

std::string format_shape(const Shape& shape) { return fmt::format("{}", fmt::join(shape, "x")); }

std::string format_milliseconds(double milliseconds) {
  const auto with_unit = [](double value, std::string_view unit) {
    return fmt::format("{:.{}f} {}", value, value < 10 ? 2 : 1, unit);
  };
  if (milliseconds < 1) return with_unit(milliseconds * 1e3, "us");
  if (milliseconds < 1e3) return with_unit(milliseconds, "ms");
  return with_unit(milliseconds / 1e3, "s");
}

}  // namespace tilewright
