#pragma once

#include <string>
#include <vector>

#include "device/kernel_source.hpp"
#include "kernels/matrix.hpp"
#include "tuner/space.hpp"

namespace tilewright {

/// The one declaration of a variant, which the tuner, the benchmark, the tests and the library all
/// read. A GPU variant has `kernel` and `geometry`, and a host variant has `run_on_host`.
struct Variant {
  std::string name;
  std::string summary;
  std::string file;
  std::vector<Parameter> parameters;
  /// What the source assumes of its parameters, which are positive. The device's limits on threads
  /// and shared memory are held against the geometry.
  bool (*constraint)(const Config& config, int element_bytes) = nullptr;

  std::string kernel{};
  Geometry (*geometry)(const Config& config, const Operands& operands, int element_bytes) = nullptr;

  void (*run_on_host)(const Config& config, const Operands& operands, int element_bytes) = nullptr;

  /// It works on pinned memory where that lies, and is offered for nothing else.
  bool reaches_host = false;

  bool on_gpu() const { return run_on_host == nullptr; }
  bool suits(Place data) const { return !reaches_host || data == Place::pinned; }
  KernelSource source(const Config& config, int element_bytes) const;
  bool accepts(const Config& config, const Operands& operands, int element_bytes,
               const DeviceInfo& device) const;
};

}  // namespace tilewright
