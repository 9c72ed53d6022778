// The work of a user's kernel, and the job that does the same work at the hardware's peak speed.
#pragma once

#include "device/peak_rates.hpp"
#include "runtime/core/operation.hpp"
#include "user/t1/arguments.hpp"

namespace tilewright {

/// What the file's `Work` declares. Without `Bytes`, each Vector counts once, or twice if it is
/// declared ReadWrite. Throws InputError.
Work work_of(const T1File& file, const Shape& size, const std::vector<Argument>& arguments);

/// The roofline model's bound: the slower of copying the bytes, and of doing the FLOPs as FMAs.
class UserCeiling {
 public:
  /// The FMAs are in double precision if any buffer is, and else in single precision.
  UserCeiling(const Work& work, const std::vector<Argument>& arguments, const PeakRates& peak);

  /// "copy" or "fma".
  std::string name() const { return by_fma_ ? "fma" : "copy"; }
  KernelSource fma_kernel() const;
  /// Empty if it would take much time, or much of the free memory.
  Job job(Device& device) const;

 private:
  Job copies(Device& device) const;
  Job fmas(const DeviceInfo& gpu) const;

  Work work_;
  bool in_double_;
  double fma_seconds_ = 0;
  bool by_fma_ = false;
};

}  // namespace tilewright
