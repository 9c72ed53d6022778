#include "kernels/user/reference.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

namespace tilewright {

Reference::Reference(const Argument& argument, Memory expected)
    : argument_(argument),
      expected_(std::move(expected)),
      tolerance_(argument.tolerance.value_or(Tolerance{})) {
  const NumberType& type = argument.type;
  if (argument.tolerance || type.kind != 'f') return;
  // A sum that nearly cancels errs by the size of its terms, which the typical result stands for.
  const std::int64_t count = argument.elements * type.lanes;
  double sizes = 0;
#pragma omp parallel for reduction(+ : sizes)
  for (std::int64_t i = 0; i < count; ++i) {
    const double value = type.load(expected_.get() + i * type.bytes);
    if (std::isfinite(value)) sizes += std::abs(value) / static_cast<double>(count);
  }
  const double share = type.bytes == 2 ? 1e-2 : type.bytes == 4 ? 1e-4 : 1e-9;
  tolerance_ = {share * sizes, share};
}

std::optional<std::string> Reference::judge(const std::byte* actual) const {
  const NumberType& type = argument_.type;
  const std::int64_t count = argument_.elements * type.lanes;
  const bool exact = type.kind != 'f' && tolerance_.absolute == 0 && tolerance_.relative == 0;
  std::int64_t wrong = 0;
  std::int64_t first = count;
  double total = 0;
#pragma omp parallel for reduction(+ : wrong, total) reduction(min : first)
  for (std::int64_t i = 0; i < count; ++i) {
    const std::byte* const ours = actual + i * type.bytes;
    const std::byte* const theirs = expected_.get() + i * type.bytes;
    const double value = type.load(ours);
    const double expected = type.load(theirs);
    const double error = value == expected ? 0 : std::abs(value - expected);
    total += error;
    const bool passes =
        exact ? std::memcmp(ours, theirs, type.bytes) == 0
              : error == 0 ||
                    (std::isfinite(error) &&
                     error <= tolerance_.absolute + tolerance_.relative * std::abs(expected));
    if (passes) continue;
    ++wrong;
    first = std::min(first, i);
  }
  if (wrong > 0) {
    return fmt::format("{}[{}] is {:.9g} and should be {:.9g} ({} of {} numbers are wrong)",
                       argument_.name, first / type.lanes, type.load(actual + first * type.bytes),
                       type.load(expected_.get() + first * type.bytes), wrong, count);
  }
  if (!tolerance_.summed || total <= tolerance_.absolute) return std::nullopt;
  return fmt::format("the errors of {} add up to {:.3g}, over {:.3g}", argument_.name, total,
                     tolerance_.absolute);
}

}  // namespace tilewright
