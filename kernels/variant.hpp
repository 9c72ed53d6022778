#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/kernel_source.hpp"
#include "kernels/matrix.hpp"
#include "tuner/space.hpp"

namespace tilewright {

/// Enqueues a variant on operands in device memory.
using Launch = std::function<void(const Operands&, Stream&)>;

struct Variant;

/// What a variant of several steps is put together from.
struct Assembly {
  const Config& config;
  const Operands& shapes;  ///< It will run on no others.
  int element_bytes;
  std::byte* scratch;
  /// Makes one kernel or host function ready.
  std::function<Launch(const Variant&, const Config&)> load;
};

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
  /// What it assumes of its operands. It may ask for their sides, and for `rows_aligned`.
  bool (*applies)(const Operands& operands, int element_bytes) = nullptr;

  /// Which of the listed sides of a tile a search tries, where that follows the element's size.
  bool (*tries_side)(Index side, int element_bytes) = nullptr;
  /// A search leaves this variant out where that one applies, unless it is named.
  std::string yields_to{};

  std::string kernel{};
  Geometry (*geometry)(const Config& config, const Operands& operands, int element_bytes) = nullptr;

  void (*run_on_host)(const Config& config, const Operands& operands, int element_bytes) = nullptr;

  /// These three are for a variant of several steps, of which its own code is one.
  std::size_t (*scratch_bytes)(const Config& config, const Operands& operands,
                               int element_bytes) = nullptr;
  Launch (*assemble)(const Assembly& assembly) = nullptr;
  std::vector<std::string> other_files{};

  /// It works on pinned memory where that lies, and is offered for nothing else.
  bool reaches_host = false;

  bool on_gpu() const { return run_on_host == nullptr; }
  bool suits(Place data) const { return !reaches_host || data == Place::pinned; }
  bool applies_to(const Operands& operands, int element_bytes) const {
    return applies == nullptr || applies(operands, element_bytes);
  }
  std::vector<Parameter> parameters_for(int element_bytes) const;
  KernelSource source(const Config& config, int element_bytes) const;
  bool accepts(const Config& config, const Operands& operands, int element_bytes,
               const DeviceInfo& device) const;
};

}  // namespace tilewright
