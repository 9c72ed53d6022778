#include "user/program/output_array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <set>

#include "tilewright/error.hpp"
#include "user/t1/rounding.hpp"

namespace tilewright::program {
namespace {

struct RealType {
  std::string_view name;
  int bytes;
  int digits;  ///< Of its mantissa, in bits.
  double least_normal;
};

constexpr std::array<RealType, 4> real_types = {{{"f16", 2, 11, 0x1p-14},
                                                 {"bf16", 2, 8, FLT_MIN},
                                                 {"f32", 4, 24, FLT_MIN},
                                                 {"f64", 8, 53, DBL_MIN}}};
constexpr std::array<std::string_view, 9> integer_types = {"int", "i8",  "u8",  "i16", "u16",
                                                           "i32", "u32", "i64", "u64"};

template <class Real>
bool holds_ordinary(std::string_view bytes) {
  constexpr std::size_t least_distinct = 64;
  constexpr std::size_t least_binades = 3;
  constexpr int widest_exponent = 60;
  if (bytes.size() % sizeof(Real) != 0) return false;
  std::set<Real> distinct;
  std::set<int> binades;
  for (std::size_t i = 0; i < bytes.size() / sizeof(Real); ++i) {
    const auto value = load_unaligned<Real>(&bytes[i * sizeof(Real)]);
    if (value == 0) continue;
    if (!std::isnormal(value) || std::abs(std::ilogb(value)) > widest_exponent) return false;
    if (distinct.size() < least_distinct) distinct.insert(value);
    if (binades.size() < least_binades) binades.insert(std::ilogb(value));
  }
  return distinct.size() == least_distinct && binades.size() == least_binades;
}

/// A bf16 is the upper half of an f32.
std::string widened(std::string_view bf16) {
  std::string f32(2 * bf16.size(), '\0');
  for (std::size_t i = 0; i < bf16.size(); i += 2) bf16.copy(&f32[2 * i + 2], 2, i);
  return f32;
}

std::optional<std::string> compare_reals(std::string_view expected, std::string_view actual,
                                         const RealType& real, bool given) {
  constexpr double bf16_over_f32 = 100;  // That makes it a hundredth of the value, as for f16.
  const bool is_bf16 = real.name == "bf16";
  const std::array<std::string, 2> wide = {is_bf16 ? widened(expected) : "",
                                           is_bf16 ? widened(actual) : ""};
  const NumberType type = {'f', is_bf16 ? 4 : real.bytes};
  const auto* const wanted =
      reinterpret_cast<const std::byte*>(is_bf16 ? wide[0].data() : expected.data());
  const auto* const got =
      reinterpret_cast<const std::byte*>(is_bf16 ? wide[1].data() : actual.data());
  const std::int64_t count = std::ssize(expected) / real.bytes;

  // Whole numbers that the type holds exactly, such as indices, are wrong if they are off by one.
  bool all_whole = true;
  for (std::int64_t i = 0; all_whole && i < count; ++i) {
    const double value = type.load(wanted + i * type.bytes);
    all_whole = value == std::floor(value) && std::abs(value) <= std::ldexp(1, real.digits);
  }
  const RoundingAllowance allowance(type, wanted, count);
  for (std::int64_t i = 0; i < count; ++i) {
    if (std::memcmp(wanted + i * type.bytes, got + i * type.bytes, type.bytes) == 0) continue;
    const double right = type.load(wanted + i * type.bytes);
    const double value = type.load(got + i * type.bytes);
    // Read as reals, small integers are subnormal numbers, and negative ones are NaNs.
    const bool may_be_integers =
        !given && std::max(std::abs(right), std::abs(value)) < real.least_normal;
    if (right == value || (given && std::isnan(right) && std::isnan(value))) continue;
    if (std::isfinite(right) && !may_be_integers) {
      const double allowed = allowance.at(i, right) * (is_bf16 ? bf16_over_f32 : 1);
      if (std::abs(value - right) <= (all_whole ? std::min(allowed, 0.5) : allowed)) continue;
    }
    return fmt::format("{} element {} is {:.9g}, where the baseline has {:.9g}", real.name, i,
                       value, right);
  }
  return std::nullopt;
}

}  // namespace

void require_output_type(std::string_view name) {
  if (std::ranges::count(real_types, name, &RealType::name) > 0 ||
      std::ranges::count(integer_types, name) > 0)
    return;
  throw InputError(fmt::format(
      "there is no --output-type '{}': use f16, bf16, f32 or f64, or int for bit for bit", name));
}

bool looks_like(std::string_view type, std::string_view bytes) {
  return type == "f64" ? holds_ordinary<double>(bytes) : holds_ordinary<float>(bytes);
}

std::optional<std::string> first_difference(std::string_view expected, std::string_view actual,
                                            ArrayType type) {
  if (expected == actual) return std::nullopt;
  const auto* const real = std::ranges::find(real_types, type.name, &RealType::name);
  if (real != real_types.end() && expected.size() % real->bytes == 0)
    return compare_reals(expected, actual, *real, type.given);
  const auto [right, wrong] = std::ranges::mismatch(expected, actual);
  return fmt::format("byte {} is {:#04x}, where the baseline has {:#04x}{}",
                     right - expected.begin(), static_cast<unsigned char>(*wrong),
                     static_cast<unsigned char>(*right),
                     type.given ? "" : " (if this is floating point, give --output-type)");
}

}  // namespace tilewright::program
