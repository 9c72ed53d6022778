#pragma once

#include <string>
#include <vector>

#include "runtime/core/matrix_operation.hpp"
#include "runtime/store/lookup.hpp"

namespace tilewright::detail {

/// Looks up a context's configurations, in the stores that it read when it was made.
class ConfigSelector {
 public:
  ConfigSelector(const ContextOptions& options, const DeviceInfo& device)
      : device_(device),
        own_kernels_only_(options.own_kernels_only),
        objective_(options.objective),
        stores_(load_stores(options.configs, device)) {}

  /// The variants that accept these very arguments, since a shape says nothing of a view's stride
  /// or alignment. For a streamed problem the list is empty, which allows any.
  std::vector<std::string> usable_variants(const MatrixOperation& operation, const Problem& problem,
                                           const KernelParams& params) const {
    std::vector<std::string> names;
    if (problem.streamed()) return names;
    for (const Variant* variant : operation.variants_for(problem, device_)) {
      if (variant->applies_to(params, operation.bytes_of(problem.dtype)) &&
          !(own_kernels_only_ && variant->is_vendor_library()))
        names.push_back(variant->name);
    }
    return names;
  }

  Objective objective() const { return objective_; }

  Choice choose(const MatrixOperation& operation, Problem problem, std::size_t limit,
                const std::vector<std::string>& variants, const Arguments& call) const {
    problem.objective = objective_;
    return look_up(stores_, operation, problem, device_, limit, variants, &call);
  }

 private:
  const DeviceInfo& device_;
  bool own_kernels_only_;
  Objective objective_;
  std::vector<NamedStore> stores_;
};

}  // namespace tilewright::detail
