#pragma once

#include "cli/jobs/pass.hpp"
#include "runtime/explain.hpp"
#include "runtime/runtime.hpp"
#include "runtime/store/lookup.hpp"

namespace tilewright {

/// What a job on files does with the tiles of one pass, on the device.
class DeviceWork {
 public:
  virtual ~DeviceWork() = default;

  /// Explains the plan for the pass's largest tile. A limit of 0 means none. Throws InputError if
  /// the limit is too small.
  virtual Explanation explain(const Pass& pass, const std::vector<NamedStore>& stores,
                              const DeviceInfo& device, std::size_t limit) const = 0;
  /// Ranks compare this text to make sure that they all run the same code.
  virtual std::string identity() const = 0;

  /// Comes just before its pass, on each rank that has tiles.
  virtual void start(const Pass& /*pass*/, detail::Runtime& /*runtime*/) {}
  /// Sets `loads` to the time that this call spent in each stage.
  virtual Run compute(const Arguments& tiles, detail::Runtime& runtime, Loads& loads) = 0;
  /// Comes after its pass, on all ranks, and before the outputs get their names.
  virtual void finish() {}
};

/// Each tile goes through the library's own call of a built-in operation.
std::unique_ptr<DeviceWork> library_call(std::shared_ptr<const MatrixOperation> operation,
                                         std::string dtype);
/// The same for GEMM, which in split arithmetic also carries C's totals from panel to panel.
std::unique_ptr<DeviceWork> gemm_call(std::string dtype);

}  // namespace tilewright
