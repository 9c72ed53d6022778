#pragma once

#include <deque>

#include "device/gpu_kernel.hpp"
#include "kernels/guarded_matrix.hpp"
#include "kernels/user/operation.hpp"
#include "kernels/user/reference.hpp"

namespace tilewright {

/// The arguments of a user's kernel on a GPU. Every buffer is guarded, and is filled again before
/// each check.
class UserWorkload final : public Workload {
 public:
  UserWorkload(const UserKernel& kernel, Device& device);

  Job job(const Config& config) override;
  void prepare() override;
  Job ceiling() override { return {}; }
  Job reset() override;
  std::optional<std::string> check(const Job& job, Stream& stream) override;

 private:
  struct Held {
    const Argument& argument;
    Memory initial;
    std::optional<GuardedMatrix> buffer{};
    void* address = nullptr;  ///< Of the buffer.
    Memory spare{};  ///< `initial` on the device, for one that the kernel reads and changes.
    std::optional<Reference> reference{};
  };

  std::vector<void*> launch_arguments(const GpuKernel& kernel);
  void fill_buffers();
  Memory read_back(Held& held);
  void run_the_default();

  const UserKernel& kernel_;
  Device& device_;
  std::deque<Held> held_;
};

/// Throws an InputError that names the first argument whose size is not that of its parameter.
void require_matching(const std::vector<std::size_t>& parameter_bytes,
                      const std::vector<std::size_t>& argument_bytes);

}  // namespace tilewright
