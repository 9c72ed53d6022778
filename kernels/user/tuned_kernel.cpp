#include <fmt/format.h>

#include <algorithm>

#include "kernels/runtime.hpp"
#include "kernels/user/spec_to_t1.hpp"
#include "kernels/user/workload.hpp"

namespace tilewright {

constexpr std::size_t most_arguments = 256;

struct TunedKernel::Loaded {
  Loaded(detail::Runtime& runtime, const UserKernel& user) : device(runtime.device()) {
    const DeviceInfo& info = device.info();
    if (!info.is_gpu()) throw InputError(user.name() + " is CUDA code, so it needs an NVIDIA GPU");
    // The stores are read again, because this program may have just tuned the kernel.
    const Choice choice = look_up(load_stores(runtime.named_store(), info), user, user.problem(),
                                  info, info.total_bytes);
    run = detail::report(choice);
    dimensions = user.kernel_file().dimensions(choice.config);

    const DeviceScope scope(info);
    kernel.emplace(user.kernel_file().source(choice.config), info);
    kernel->require_launchable(dimensions);
    parameter_bytes = kernel->parameter_bytes();
  }

  Device& device;
  Run run;
  Dimensions dimensions;
  std::optional<GpuKernel> kernel;
  std::vector<std::size_t> parameter_bytes;
};

TunedKernel::TunedKernel(Context& context, const KernelSpec& spec)
    : loaded_(std::make_shared<Loaded>(detail::Runtime::of(context),
                                       UserKernel(T1File(to_t1(spec), "the KernelSpec")))) {}

TunedKernel::TunedKernel(Context& context, const std::string& t1_file,
                         const std::vector<std::int64_t>& problem_size)
    : loaded_(std::make_shared<Loaded>(detail::Runtime::of(context),
                                       UserKernel(T1File(t1_file), problem_size))) {}

const Run& TunedKernel::choice() const { return loaded_->run; }

void TunedKernel::launch_with(CUstream_st* stream,
                              std::initializer_list<detail::Bytes> arguments) const {
  if (!std::ranges::equal(arguments, loaded_->parameter_bytes, {}, &detail::Bytes::element_bytes)) {
    std::vector<std::size_t> sizes;
    for (const detail::Bytes& argument : arguments) sizes.push_back(argument.element_bytes);
    require_matching(loaded_->parameter_bytes, sizes);
  }
  if (arguments.size() > most_arguments)
    throw InputError(fmt::format("a launch can have {} arguments at most", most_arguments));
  std::array<void*, most_arguments> pointers;
  std::ranges::transform(arguments, pointers.begin(), [](const detail::Bytes& argument) {
    return const_cast<void*>(argument.data);
  });

  const DeviceScope scope(loaded_->device.info());
  loaded_->kernel->launch(loaded_->device.callers_stream(stream), loaded_->dimensions,
                          pointers.data());
}

void TunedKernel::set_bytes(const std::string& name, const detail::Bytes& values) const {
  const DeviceScope scope(loaded_->device.info());
  const std::span<std::byte> variable = loaded_->kernel->variable(name);
  const std::size_t bytes = values.count * values.element_bytes;
  if (variable.empty() || bytes > variable.size()) {
    throw InputError(
        fmt::format("the kernel has no __constant__ variable {} of {} bytes or more", name, bytes));
  }
  Stream& stream = loaded_->device.callers_stream(nullptr);
  stream.copy({variable.data(), values.data, bytes});
  stream.synchronize();
}

}  // namespace tilewright
