#include "user/t1/reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tilewright {

Reference::Reference(const Argument& argument, Memory expected,
                     const std::optional<Tolerance>& tolerance)
    : argument_(argument),
      expected_(std::move(expected)),
      tolerance_(tolerance.value_or(Tolerance{})) {
  if (!tolerance && argument.type.kind == 'f')
    rounding_.emplace(argument.type, expected_.get(), count());
}

double Reference::allowed(std::int64_t index, double expected, Mode mode) const {
  if (rounding_)
    return mode == Mode::widest ? rounding_->widest(expected) : rounding_->at(index, expected);
  return std::max(tolerance_.floor, tolerance_.absolute + tolerance_.relative * std::abs(expected));
}

Reference::Tally Reference::compare(const std::byte* actual, Mode mode) const {
  constexpr std::int64_t block = 4096;
  const NumberType& type = argument_.type;
  // A double cannot tell all 64-bit integers apart.
  const bool by_bits = type.kind != 'f' && tolerance_.absolute == 0 && tolerance_.relative == 0;
  std::int64_t wrong = 0;
  std::int64_t first = count();
  double sum = 0;
#pragma omp parallel for reduction(+ : wrong, sum) reduction(min : first) if (count() > 16 * block)
  for (std::int64_t start = 0; start < count(); start += block) {
    const std::int64_t end = std::min(count(), start + block);
    const auto same_bits = [&](std::int64_t from, std::int64_t to) {
      return std::memcmp(actual + from * type.bytes, expected_.get() + from * type.bytes,
                         (to - from) * type.bytes) == 0;
    };
    if (same_bits(start, end)) continue;
    for (std::int64_t i = start; i < end; ++i) {
      const double value = type.load(actual + i * type.bytes);
      const double expected = type.load(expected_.get() + i * type.bytes);
      bool passes = false;
      if (by_bits) {
        passes = same_bits(i, i + 1);
      } else if (std::isfinite(expected)) {
        const double error = std::abs(value - expected);
        passes = std::isfinite(error) && error <= allowed(i, expected, mode);
        sum += error;
      } else {
        passes = mode == Mode::finite_only || value == expected ||
                 (std::isnan(value) && std::isnan(expected));
      }
      if (passes) continue;
      ++wrong;
      first = std::min(first, i);
    }
  }
  return {wrong, first, tolerance_.summed && sum > tolerance_.absolute, sum};
}

std::optional<std::string> Reference::judge(const std::byte* actual) const {
  const Tally tally = compare(actual, Mode::usual);
  if (tally.passes()) return std::nullopt;
  if (tally.wrong == 0) {
    return fmt::format("the errors of {} add up to {:.3g}, over {:.3g}", argument_.name, tally.sum,
                       tolerance_.absolute);
  }
  const NumberType& type = argument_.type;
  return fmt::format("{}[{}] is {:.9g} and should be {:.9g} ({} of {} numbers are wrong)",
                     argument_.name, tally.first / type.lanes,
                     type.load(actual + tally.first * type.bytes),
                     type.load(expected_.get() + tally.first * type.bytes), tally.wrong, count());
}

bool Reference::may_be_rounding(const std::byte* actual) const {
  return rounding_ && compare(actual, Mode::widest).passes();
}

void Reference::learn(const std::byte* disturbed) {
  if (rounding_) rounding_->learn(expected_.get(), disturbed);
}

std::optional<std::string> Reference::vacuity(const std::byte* initial) const {
  const Memory zeros = allocate_pageable(argument_.bytes());  // New pages read as zeros.
  const bool has_room = tolerance_.absolute > 0 || tolerance_.relative > 0 || tolerance_.floor > 0;
  const std::string leeway = has_room ? ", within its tolerance" : "";
  if (compare(zeros.get(), Mode::finite_only).passes()) {
    return compare(zeros.get(), Mode::usual).passes() ? "is all zeros" + leeway
                                                      : "holds only NaN, infinities and zeros";
  }
  if (compare(initial, Mode::usual).passes()) return "is what it was before the launch" + leeway;
  return std::nullopt;
}

}  // namespace tilewright
