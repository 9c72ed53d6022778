// All that lookup and the tuner know of what is tuned.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "device/kernel_source.hpp"
#include "runtime/core/domain.hpp"
#include "runtime/core/fingerprint.hpp"
#include "runtime/core/kernel_record.hpp"
#include "tilewright/error.hpp"

namespace tilewright {

/// Work that is ready to run on a workload's buffers. On resident data it only enqueues.
using Job = std::function<void(Stream&)>;

/// The least that a problem must do, from which its rate is worked out.
struct Work {
  double bytes = 0;  ///< Read plus written.
  double flops = 0;
};

/// What outputs are compared with, where the user should be told.
inline constexpr std::string_view given_reference = "given reference";
inline constexpr std::string_view default_as_reference = "default configuration";
inline constexpr std::string_view no_reference = "unchecked";

/// What building a configuration gave.
struct Build {
  /// Configurations with the same hash and the same launches behave alike. Empty if unknown.
  std::string code_hash{};
  int registers = 0;
  int spill_bytes = 0;
  std::int64_t shared_bytes = 0;  ///< Static shared memory.
};

struct Entry;
class Workload;

/// A problem passed to an operation has been through `complete`. With no limit it is unbounded, so
/// callers fill the default in first.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual std::string name() const = 0;
  /// Spells out a short shape, chooses a missing type or shape, and throws InputError if the
  /// problem is not one of this operation's.
  virtual Problem complete(Problem problem, const DeviceInfo& device) const = 0;

  /// One for each variant that the device can run, the most promising last.
  virtual std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const = 0;
  /// Device memory used beside resident arguments.
  virtual std::size_t peak_bytes(const Problem& problem, const Config& config) const = 0;
  /// What must be compiled first. A host variant has nothing.
  virtual std::optional<KernelSource> kernel(const Problem& problem,
                                             const Config& config) const = 0;
  /// Configurations with the same id share one build. There is none if nothing need be built.
  virtual std::optional<std::string> build_id(const Problem& problem, const Config& config) const;
  /// Builds into the cache on disk, with no GPU. Throws CompileError. The tuner calls it in a
  /// compiler process, which it may stop, continue or kill together with its process group.
  virtual Build build(const Problem& problem, const Config& config, int capability) const;
  virtual std::string source_hash(const Config& config) const = 0;
  /// What a built-in's fingerprint is taken from. A user's kernel uses `source_hash` instead.
  virtual DryRun dry_run(const Problem& /*problem*/, const Config& /*config*/) const { return {}; }
  /// Whether another library's kernel does the work.
  virtual bool is_vendor_library(const Config& /*config*/) const { return false; }
  /// Whatever decides a workload's inputs, beside the problem.
  virtual std::string inputs_hash() const { return {}; }
  /// For a kernel that the user's own program will launch.
  virtual std::optional<Dimensions> dimensions(const Problem& /*problem*/,
                                               const Config& /*config*/) const {
    return std::nullopt;
  }
  /// The macros that such a kernel was compiled with, beside its parameters.
  virtual std::map<std::string, std::string> other_macros(const Config& /*config*/) const {
    return {};
  }
  /// What identifies such a kernel in a store.
  virtual std::optional<KernelRecord> record() const { return std::nullopt; }
  /// Whether a stored winner of the same name and type was tuned for this very code. It is always
  /// true for a built-in, whose variants are correct with any valid configuration.
  virtual bool owns(const Entry& /*entry*/) const { return true; }
  /// A user's kernel with its arguments at another size. Null if they do not follow the size.
  virtual std::unique_ptr<Operation> resized(const Shape& /*size*/) const { return nullptr; }
  /// For a user's kernel: `given_reference`, `default_as_reference` or `no_reference`.
  virtual std::string reference() const { return {}; }
  /// Throws InputError if no configuration of it could run there.
  virtual void require_runnable(const DeviceInfo& /*device*/) const {}

  /// How badly a configuration for `stored` is likely to suit `wanted`, by type and shape alone. It
  /// is 0 for the same work, and infinite if the configuration is of no use.
  virtual double distance(const Problem& wanted, const Problem& stored) const = 0;
  /// Adapts a configuration that was tuned for `stored` to the size and limit of `wanted`, as by
  /// scaling its chunk. Neither `config` nor the result need be valid.
  virtual Config rescale(Config config, const Problem& /*wanted*/, const Problem& /*stored*/,
                         const DeviceInfo& /*device*/) const {
    return config;
  }
  virtual Work work(const Problem& problem) const = 0;
  virtual std::string ceiling_name(const Problem& problem, const DeviceInfo& device) const = 0;

  virtual std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const = 0;
};

using Operations = std::vector<const Operation*>;

/// Throws InputError, which lists those that exist.
const Operation& find_operation(const Operations& operations, std::string_view name);

/// The selected configurations, the most promising first. Where there is none, throws an
/// InputError that says why, with the least limit that would work if that is the cause.
std::vector<Config> candidates(const Operation& operation, const Problem& problem,
                               const DeviceInfo& device, const Selection& selection = {});
/// The same configurations without listing them, so that the space may be of any size.
std::unique_ptr<Domain> domain_of(const Operation& operation, const Problem& problem,
                                  const DeviceInfo& device, const Selection& selection = {});
Config default_config(const Operation& operation, const Problem& problem, const DeviceInfo& device,
                      const Selection& selection = {});

}  // namespace tilewright
