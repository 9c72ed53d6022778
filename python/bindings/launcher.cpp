// Launching a user's kernel. A warm launch calls into Python only to describe its arrays.
#include <fmt/format.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <deque>
#include <span>

#include "device/capture.hpp"
#include "python/bindings/bind.hpp"
#include "python/bindings/host_launch.hpp"
#include "runtime/runtime.hpp"

namespace tilewright::bindings {
namespace {

/// A kernel must stay loaded while its launches may be running, which can be longer than its
/// Python object lives. So they are all kept here, and the oldest go once there are many.
void keep(const std::shared_ptr<Loaded>& loaded, bool may_wait) {
  constexpr std::size_t most_kept = 512;
  static auto* const kept = new std::deque<std::shared_ptr<Loaded>>;
  kept->push_back(loaded);
  if (kept->size() <= most_kept || !may_wait) return;
  for (; kept->size() > most_kept / 2; kept->pop_front()) {
    Device& device = *kept->front()->device;
    const DeviceScope scope(device.info());
    device.synchronize();
  }
}

void set_constant(Loaded& loaded, const std::string& name, const Array& values) {
  const std::span<std::byte> variable = loaded.kernel.variable(name);
  if (variable.empty() || values.bytes() > variable.size()) {
    throw InputError(fmt::format("the kernel has no __constant__ variable {} of {} bytes or more",
                                 name, values.bytes()));
  }
  // The default stream must not be used while another is being captured.
  const std::unique_ptr<Stream> stream = loaded.device->create_stream("tilewright constants");
  stream->copy({variable.data(), values.data, values.bytes()});
  stream->synchronize();
  loaded.constants.push_back(name);
}

class Launcher {
 public:
  Launcher(std::vector<std::size_t> varying, bool size_is_longest_array)
      : rules_{std::move(varying), size_is_longest_array} {}

  /// Returns false, and does nothing, if nothing is loaded for such a call.
  bool launch(const nb::tuple& arguments, const Shape& size, std::size_t memory_limit) {
    const Call call(arguments, size, rules_);
    const std::shared_ptr<Loaded> loaded = find(call);
    if (!loaded) return false;
    Packed packed(*loaded, arguments, call);
    if (call.has_host_arrays) {
      if (!on_host_ || !on_host_->is_for(loaded, memory_limit))
        on_host_ = std::make_shared<HostLaunch>(loaded, memory_limit);
      run_interruptibly([&, on_host = on_host_] {
        call.stream.run(
            [&](OptionalStream stream) { on_host->run(call, packed, stream.value_or(nullptr)); });
      });
      return true;
    }
    const ReleasedGil released;
    call.stream.run([&](OptionalStream stream) {
      const std::scoped_lock lock(loaded->one_caller);
      const DeviceScope scope(loaded->device->info());
      CUstream_st* const handle = stream.value_or(nullptr);
      if (const std::optional<Capture> capture = Capture::of(handle)) capture->keep_code(loaded);
      loaded->kernel.launch(loaded->device->callers_stream(handle), packed.addresses.data());
    });
    return true;
  }

  /// Looks the best configuration for such a call up, and loads it.
  void load(const nb::tuple& arguments, const Shape& size, Context& context,
            const std::string& document, const std::vector<std::string>& labels,
            const std::map<std::string, const Array*>& constants) {
    const Call call(arguments, size, rules_);
    const DeviceInfo& gpu = detail::Runtime::of(context).device().info();
    const auto loaded = std::make_shared<Loaded>();
    bool is_captured = false;
    run_interruptibly([&] {
      const UserKernel user = kernel_of(document);
      if (!gpu.is_gpu()) throw InputError(user.name() + " is CUDA code, so it needs an NVIDIA GPU");
      loaded->config =
          look_up(load_stores("", gpu), user, user.problem(), gpu, gpu.total_bytes).config;
      loaded->document = document;
      loaded->can_stream = SlabLayout::is_declared_by(user.file());
      loaded->device = open_device(gpu);
      const DeviceScope scope(gpu);
      loaded->kernel = user.load(loaded->config, gpu);
      loaded->parameters = labelled(loaded->kernel.signature, labels);
      for (const auto& [name, values] : constants) set_constant(*loaded, name, *values);
      call.stream.run([&](OptionalStream stream) {
        is_captured = Capture::of(stream.value_or(nullptr)).has_value();
      });
    });
    keep(loaded, !is_captured);
    std::erase_if(loaded_, [](const auto& one) { return one.second.expired(); });
    loaded_[call.key] = loaded;
  }

  std::optional<decltype(Config::values)> config(const nb::tuple& arguments,
                                                 const Shape& size) const {
    const std::shared_ptr<Loaded> loaded = find(Call(arguments, size, rules_));
    return loaded ? std::optional(loaded->config.values) : std::nullopt;
  }

 private:
  std::shared_ptr<Loaded> find(const Call& call) const {
    const auto found = loaded_.find(call.key);
    return found == loaded_.end() ? nullptr : found->second.lock();
  }

  KeyRules rules_;
  // The GIL guards these two.
  std::map<std::vector<std::int64_t>, std::weak_ptr<Loaded>> loaded_;
  std::shared_ptr<HostLaunch> on_host_;  ///< Only the latest, since it holds staging buffers.
};

}  // namespace

void bind_launcher(nb::module_& module) {
  nb::class_<Launcher>(module, "Launcher")
      .def(nb::init<std::vector<std::size_t>, bool>())
      .def("launch", &Launcher::launch)
      .def("load", &Launcher::load)
      .def("config", &Launcher::config);
}

}  // namespace tilewright::bindings
