#include <fmt/format.h>

#include <algorithm>

#include "device/capture.hpp"
#include "runtime/runtime.hpp"
#include "user/streaming/streamed_calls.hpp"
#include "user/t1/spec_to_t1.hpp"

namespace tilewright {

constexpr std::size_t most_arguments = 256;

struct TunedKernel::Loaded {
  Loaded(detail::Runtime& runtime, const UserKernel& user)
      : device(runtime.device()), streamed(runtime, user) {
    const DeviceInfo& info = device.info();
    if (!info.is_gpu()) throw InputError(user.name() + " is CUDA code, so it needs an NVIDIA GPU");
    // The stores are read again, because this program may have just tuned the kernel.
    Problem problem = user.problem();
    problem.objective = runtime.objective();
    const Choice choice =
        look_up(load_stores(runtime.named_store(), info), user, problem, info, info.total_bytes);
    run = detail::report(choice);

    const DeviceScope scope(info);
    kernel = user.load(choice.config, info);
  }

  Device& device;
  Run run;
  LoadedKernel kernel;
  mutable StreamedCalls streamed;
  mutable std::vector<std::string> constants;  ///< The names of those that have been set.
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
                              std::initializer_list<detail::LaunchArgument> arguments) const {
  const Signature& signature = loaded_->kernel.signature;
  if (!std::ranges::equal(arguments, signature, suits, &detail::LaunchArgument::type,
                          &KernelParameter::type)) {
    std::vector<NamedType> types;
    for (const detail::LaunchArgument& argument : arguments) types.push_back({"", argument.type});
    require_matching(signature, types);
  }
  if (arguments.size() > most_arguments)
    throw InputError(fmt::format("a launch can have {} arguments at most", most_arguments));
  std::array<void*, most_arguments> pointers;
  std::ranges::transform(arguments, pointers.begin(), [](const detail::LaunchArgument& argument) {
    return const_cast<void*>(argument.address);
  });

  const DeviceScope scope(loaded_->device.info());
  if (const std::optional<Capture> capture = Capture::of(stream)) capture->keep_code(loaded_);
  loaded_->kernel.launch(loaded_->device.callers_stream(stream), pointers.data());
}

Run TunedKernel::stream_with(const std::vector<detail::StreamArgument>& arguments) const {
  return loaded_->streamed.run(arguments, loaded_->kernel, loaded_->constants);
}

void TunedKernel::set_bytes(const std::string& name, const detail::Bytes& values) const {
  const DeviceScope scope(loaded_->device.info());
  const std::span<std::byte> variable = loaded_->kernel.variable(name);
  const std::size_t bytes = values.count * values.element_bytes;
  if (variable.empty() || bytes > variable.size()) {
    throw InputError(
        fmt::format("the kernel has no __constant__ variable {} of {} bytes or more", name, bytes));
  }
  loaded_->device.synchronize();  // Queued launches, on any stream, must still see the old values.
  Stream& stream = loaded_->device.callers_stream(nullptr);
  stream.copy({variable.data(), values.data, bytes});
  stream.synchronize();
  if (std::ranges::count(loaded_->constants, name) == 0) loaded_->constants.push_back(name);
}

}  // namespace tilewright
