#pragma once

#include "runtime/runtime.hpp"
#include "user/streaming/streamed_kernel.hpp"
#include "user/t1/operation.hpp"

namespace tilewright {

/// Implements `TunedKernel::stream`. It finds out where a call's arrays are, looks a configuration
/// up, and keeps that loaded while the arrays' sizes and places stay the same.
class StreamedCalls {
 public:
  /// The runtime must outlive it.
  StreamedCalls(detail::Runtime& runtime, UserKernel kernel)
      : runtime_(runtime), kernel_(std::move(kernel)) {}

  /// `resident` is the kernel as `launch` runs it, in which the caller has set these `constants`.
  Run run(std::span<const detail::StreamArgument> arguments, const LoadedKernel& resident,
          const std::vector<std::string>& constants);

 private:
  /// All that decides the configuration and the plan.
  struct Placed {
    std::vector<DeclaredArray> arrays{};
    PerArgument<Access> access{};

    bool operator==(const Placed&) const = default;
  };

  Placed place(std::span<const detail::StreamArgument> arguments, const Signature& signature) const;
  void prepare(const Placed& placed, std::size_t limit);

  detail::Runtime& runtime_;
  UserKernel kernel_;
  Placed placed_;
  std::unique_ptr<StreamedKernel> streamed_;
  Run run_;
  std::optional<std::string> rehearsed_scalars_;  ///< Their bytes.
};

}  // namespace tilewright
