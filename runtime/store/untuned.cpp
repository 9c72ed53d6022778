#include "runtime/store/untuned.hpp"

#include <limits>

namespace tilewright {
namespace {

/// A smaller gain than this is within a model's error.
constexpr double least_gain = 0.01;

/// The configurations to estimate. A variant with `refit` picks one itself.
std::vector<Config> contenders(const Variant& variant, const Space& space,
                               const KernelParams& params, const DeviceInfo& device) {
  if (const std::optional<Config> usual = space.default_config(); usual && variant.refit) {
    const Config refitted = variant.refit(*usual, params, device);
    if (space.admits(refitted)) return {refitted};
  }
  return space.configs();
}

}  // namespace

std::optional<Config> UntunedCall::vendor_library() const {
  for (const Space& space : spaces) {
    if (operation.variant(space.variant).is_vendor_library()) return space.default_config();
  }
  return std::nullopt;
}

std::optional<Config> UntunedCall::fastest_by_model(const std::optional<Config>& tuned) const {
  const int bytes = operation.bytes_of(problem.dtype);
  const KernelParams params = operation.bind(arguments);
  Arguments with_scratch = arguments;
  std::optional<Config> fastest;
  double least_seconds = std::numeric_limits<double>::infinity();

  const auto consider = [&](const Config& config, double factor) {
    const Variant& variant = operation.variant(config.variant);
    // A tight limit leaves no room for the scratch that makes a variant faster.
    with_scratch.scratch = row_of_bytes(
        nullptr, variant.scratch_for(config, params, bytes).within(problem.memory_limit.value()));
    const double seconds =
        factor * variant.estimate(config, operation.bind(with_scratch), problem.dtype, device);
    if (seconds >= least_seconds) return;
    least_seconds = seconds;
    fastest = config;
  };
  for (const Space& space : spaces) {
    const Variant& variant = operation.variant(space.variant);
    if (!variant.estimate || space.only_when_named) continue;
    if (tuned && tuned->variant == space.variant) consider(*tuned, 1 - least_gain);
    for (const Config& config : contenders(variant, space, params, device)) consider(config, 1);
  }
  return fastest;
}

}  // namespace tilewright
