// One call of a user's kernel, and the loaded kernel that serves it.
#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "python/bindings/call.hpp"
#include "python/bindings/kernels.hpp"

namespace tilewright::bindings {

/// The configuration that was chosen for one size, loaded on one GPU.
struct Loaded {
  std::string document;
  std::unique_ptr<Device> device;
  Config config;
  LoadedKernel kernel;
  std::vector<NamedParameter> parameters;
  std::vector<std::string> constants;  ///< The names of those that have been set.
  bool can_stream = false;
  std::mutex one_caller;
};

/// What a kernel's configuration depends on, beside its arrays' types and its integers.
struct KeyRules {
  std::vector<std::size_t> varying;  ///< The positions of integers that do not count.
  bool size_is_longest_array = false;
};

/// A call's arrays, and all that its configuration and its geometry may depend on.
struct Call {
  /// `size` has the problem's sides, if they are no arguments.
  Call(const nb::tuple& arguments, const Shape& size, const KeyRules& rules);

  std::vector<std::optional<Array>> arrays;  ///< For each argument.
  bool has_host_arrays = false;
  CallersStream stream;
  std::vector<std::int64_t> key;
};

/// The bytes of each argument, and their addresses, as cudaLaunchKernel takes them.
struct Packed {
  /// Throws InputError unless the arguments suit the kernel.
  Packed(const Loaded& loaded, const nb::tuple& arguments, const Call& call);

  std::vector<std::byte> bytes;
  std::vector<void*> addresses;
};

}  // namespace tilewright::bindings
