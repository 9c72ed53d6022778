#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/kernel_source.hpp"
#include "runtime/core/arguments.hpp"
#include "runtime/core/kernel_params.hpp"
#include "runtime/core/space.hpp"

namespace tilewright {

inline constexpr Index warp_size = 32;

/// Enqueues a variant on data that the device can reach.
using Launch = std::function<void(const KernelParams&, Stream&)>;

class GpuKernel;
struct Variant;

/// What a variant that launches several kernels builds its Launch from.
struct Assembly {
  const Config& config;
  const KernelParams& shapes;  ///< Of the problem, without data.
  std::string_view dtype;
  const DeviceInfo& device;
  /// Compiles and loads one kernel, or wraps one host function.
  std::function<Launch(const Variant&, const Config&)> load;
  bool streamed = false;  ///< Whether the Launch is for the steps of a plan.
};

/// Device memory beside the arguments.
struct ScratchNeed {
  std::size_t least = 0;
  std::size_t spare = 0;  ///< Optional further bytes, with which the variant is faster.

  /// The bytes to allocate: `least`, and `spare` too if both fit.
  std::size_t within(std::size_t limit) const {
    return least + spare <= limit ? least + spare : least;
  }
};

/// Which arguments a variant accesses directly in pinned host memory (zero-copy), with no slot.
enum class Reach { nothing, output, everything };

/// The one declaration of a variant, which the tuner, the benchmark, the tests and the library all
/// read. A GPU variant has `kernel` and `geometry`, and a CPU variant has `run_on_host`. A callback
/// that is given KernelParams takes its own kernel's parameter struct in that place.
struct Variant {
  std::string name;
  std::string summary;
  std::string file;
  std::vector<Parameter> parameters;
  std::vector<std::string> dtypes{};  ///< Empty if it takes all of its operation's.
  int least_capability = 0;
  /// It uses instructions that later GPUs do not have, as with sm_90a.
  bool only_that_capability = false;
  /// What the source assumes of its parameters, which are positive. The device's limits on threads
  /// and shared memory are checked separately, from `geometry`.
  bool (*constraint)(const Config& config, int element_bytes) = nullptr;
  /// What it assumes of its arguments. This may depend only on their sides and on `rows_aligned`.
  std::function<bool(const KernelParams&, int element_bytes)> applies{};

  /// Filters the listed values of the `tile*` parameters by element size, to shorten the search.
  bool (*tries_side)(Index side, int element_bytes) = nullptr;
  /// Unless the user asks for this variant, a search skips it where the one named here applies.
  std::string yields_to{};
  /// Adapts the winner of another shape to this one. Neither its argument nor its result need be
  /// valid.
  std::function<Config(Config, const KernelParams&, const DeviceInfo&)> refit{};
  /// A model's estimate in seconds, by which a configuration is chosen for a problem that nobody
  /// tuned. A variant without one runs only where tuning chose it.
  std::function<double(const Config&, const KernelParams&, std::string_view dtype,
                       const DeviceInfo&)>
      estimate{};

  std::string kernel{};
  std::function<Geometry(const Config&, const KernelParams&, int element_bytes)> geometry{};
  /// For a kernel that takes more than the operation's parameter struct, such as tensor maps.
  std::function<void(const GpuKernel&, Geometry, const KernelParams&, const DeviceInfo&, Stream&)>
      launch{};

  std::function<void(const Config&, const KernelParams&, int element_bytes)> run_on_host{};

  /// These four are for a variant that launches other kernels beside its own.
  std::function<ScratchNeed(const Config&, const KernelParams&, int element_bytes)> scratch{};
  Launch (*assemble)(const Assembly& assembly) = nullptr;
  bool assembled_for_one_shape = false;
  std::vector<std::string> other_files{};

  /// A zero-copy variant is offered only for pinned data.
  Reach reach = Reach::nothing;

  bool on_gpu() const { return run_on_host == nullptr; }
  /// It calls one of NVIDIA's libraries.
  bool is_vendor_library() const { return on_gpu() && kernel.empty(); }
  bool takes(std::string_view dtype) const;
  bool runs_on(const DeviceInfo& device) const;
  ScratchNeed scratch_for(const Config& config, const KernelParams& params,
                          int element_bytes) const {
    return scratch == nullptr ? ScratchNeed{} : scratch(config, params, element_bytes);
  }
  bool reaches_host() const { return reach != Reach::nothing; }
  bool reaches(const ArrayArgument& argument) const {
    return reach == Reach::everything || (reach == Reach::output && argument.is_written());
  }
  bool suits(Place data) const { return !reaches_host() || data == Place::pinned; }
  bool applies_to(const KernelParams& params, int element_bytes) const {
    return applies == nullptr || applies(params, element_bytes);
  }
  std::vector<Parameter> parameters_for(int element_bytes) const;
  KernelSource source(const Config& config, int element_bytes, const SourceFiles& library) const;
  bool accepts(const Config& config, const KernelParams& params, int element_bytes,
               const DeviceInfo& device) const;
};

}  // namespace tilewright
