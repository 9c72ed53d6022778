#pragma once

#include <memory>
#include <vector>

#include "runtime/prepare.hpp"

namespace tilewright::detail {

/// What is behind a Context. It finds out where a call's arguments are, and runs the call. Lookup
/// is the ConfigSelector's job, limits are the MemoryBudget's, loading and retrying are the
/// Preparer's, and what stays between calls is in the CallCache.
class Runtime {
 public:
  Runtime(const ContextOptions& options, std::unique_ptr<Device> device);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;

  static Runtime& of(Context& context);
  Device& device() const { return *device_; }
  const std::string& named_store() const { return named_store_; }
  const std::optional<std::size_t>& users_limit() const { return budget_.users_limit(); }
  Objective objective() const { return selector_.objective(); }
  /// Where operations that are made from users' code stay alive.
  std::vector<std::unique_ptr<MatrixOperation>>& own_operations() { return own_operations_; }

  /// Must come before each run of an operation that the caller owns. If it is a new one, the calls
  /// and tables of any that the caller has destroyed are dropped.
  void watch(const std::shared_ptr<const MatrixOperation>& operation) { cache_.watch(operation); }

  /// The arguments must have been validated. The operation and the text of `dtype` must last as
  /// long as the runtime, unless the operation is watched.
  Run run(const MatrixOperation& operation, std::string_view dtype, const Arguments& arguments,
          OptionalStream callers_stream);
  /// Of the last call.
  const Loads& loads() const { return loads_; }

  std::size_t held_bytes() const { return cache_.held_bytes(); }
  /// Frees what the context holds on the device, and forgets the calls that need it.
  void release_memory() { cache_.release_memory(); }

 private:
  CallKey describe(const MatrixOperation& operation, std::string_view dtype,
                   const Arguments& arguments) const;
  Access access_to(const ArrayArgument& matrix, int alignment) const;
  Run run_resident(const PreparedCall& prepared, Arguments arguments, OptionalStream callers_stream,
                   const OptionalCapture& capture);
  Run run_streamed(const CallKey& call, const PreparedCall& prepared, const Arguments& arguments,
                   OptionalStream callers_stream);
  Run run_on_host(const CallKey& call, const Arguments& arguments, OptionalStream callers_stream);

  const PreparedCall& recall_or_prepare(const CallKey& call, const Arguments& arguments,
                                        const OptionalCapture& capture);

  std::string named_store_;
  std::unique_ptr<Device> device_;
  ConfigSelector selector_;
  MemoryBudget budget_;
  std::vector<std::unique_ptr<MatrixOperation>> own_operations_;
  CallCache cache_{*device_, budget_};
  std::unique_ptr<Runtime> host_;  ///< Made for the first call that falls to the CPU.
  Loads loads_{};
};

}  // namespace tilewright::detail
