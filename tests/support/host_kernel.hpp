#pragma once

#include "user/t1/loaded_kernel.hpp"

namespace tilewright::test {

/// A loader for the CPU device, so that the check of users' kernels runs without a GPU. It
/// compiles the source with the host's compiler, and runs one thread after the other. That suits
/// kernels whose threads never wait for a later one.
LoadedKernel load_on_host(const KernelFile& file, const Config& config, const DeviceInfo& cpu);
/// For a kernel that is streamed. Its threads may also meet at `__syncthreads`.
LoadedKernel load_slabs_on_host(const KernelFile& file, const SlabCode& code,
                                const DeviceInfo& cpu);

inline KernelLoaders loaders_for(int device) {
  return device == cpu_device ? KernelLoaders{load_on_host, load_slabs_on_host} : KernelLoaders();
}

/// What the two loaders put around a kernel's source. The launcher has its name as
/// TILEWRIGHT_KERNEL.
struct HostHarness {
  std::string shim;
  std::string launcher;
  std::string flags{};
};

/// Returns a shared library with variables of its own.
std::shared_ptr<void> compile_for_host(const KernelSource& source, const KernelFile& file,
                                       const HostHarness& harness);
std::span<std::byte> variable_in(const std::shared_ptr<void>& library, const std::string& name);

}  // namespace tilewright::test
