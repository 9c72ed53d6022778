// One set of awkward problems for every way of running a variant: emulated, on a GPU, on the host,
// and through the library.
#pragma once

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/host_matrix.hpp"
#include "kernels/operations.hpp"

namespace tilewright::test {

struct HostOperands {
  HostMatrix a{};
  HostMatrix b{};
  HostMatrix c{};
  double alpha = 1;
  double beta = 0;

  Operands in_place() { return {a.matrix(), b.matrix(), c.matrix(), alpha, beta}; }
};

using Execute = std::function<void(HostOperands&)>;

/// Adds a failure for each problem whose result differs from the reference.
void exercise(const MatrixOperation& operation, int element_bytes, const Execute& execute);

/// Copies the operands to `place`, calls `run` on them there, and copies the output back.
void run_in(Place place, Device& device, HostOperands& host,
            const std::function<void(const Operands&)>& run);

struct VariantCase {
  const MatrixOperation* operation;
  const Variant* variant;
  std::string dtype;

  Problem problem() const;
  /// On that device, the default and then the first with each other value of each parameter.
  std::vector<Config> covering_configs(const DeviceInfo& device) const;
  std::string name() const;
};

inline std::ostream& operator<<(std::ostream& out, const VariantCase& one) {
  return out << one.name();
}

/// Every variant in the operations' own lists, with every element size.
std::vector<VariantCase> variant_cases(bool on_gpu);

}  // namespace tilewright::test
