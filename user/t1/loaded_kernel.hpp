#pragma once

#include <functional>
#include <span>

#include "device/device.hpp"
#include "user/t1/kernel_file.hpp"
#include "user/t1/signature.hpp"

namespace tilewright {

/// One configuration of a user's kernel, with its geometry, ready to launch.
struct LoadedKernel {
  Signature signature;
  /// Takes the address of each argument, and only enqueues.
  std::function<void(Stream&, void**)> launch;
  /// The `__constant__` or `__device__` variable of that name. Empty if there is none.
  std::function<std::span<std::byte>(const std::string&)> variable;
};

/// Copies the contents of these `__constant__` or `__device__` variables, before it returns.
void copy_variables(const LoadedKernel& from, const LoadedKernel& to,
                    const std::vector<std::string>& names, Device& device);

/// The device's own, or `capability_without_a_gpu`.
int capability_to_compile_for(const DeviceInfo& device);

struct SlabCode;

LoadedKernel load_on_gpu(const KernelFile& file, const Config& config, const DeviceInfo& gpu);
/// Its `launch` takes the address of a SlabTable after those of the kernel's own arguments.
LoadedKernel load_slabs_on_gpu(const KernelFile& file, const SlabCode& code, const DeviceInfo& gpu);

/// Each call loads a kernel with its own copy of the global variables. An InputError means that the
/// configuration cannot be launched. The tests have loaders that run it on the CPU.
struct KernelLoaders {
  decltype(&load_on_gpu) resident = load_on_gpu;
  decltype(&load_slabs_on_gpu) slabs = load_slabs_on_gpu;
};

}  // namespace tilewright
