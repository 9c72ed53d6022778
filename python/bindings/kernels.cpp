// A user's kernel, which Python describes as a T1 document: its signature, and its tuning.
#include "python/bindings/kernels.hpp"

#include <fmt/format.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "device/compiler.hpp"
#include "device/user_options.hpp"
#include "device/user_source.hpp"
#include "io/memory_file.hpp"
#include "python/bindings/arguments.hpp"
#include "python/bindings/bind.hpp"
#include "python/bindings/call.hpp"
#include "runtime/runtime.hpp"
#include "tuner/worker/program.hpp"
#include "user/library_tuning.hpp"
#include "user/t1/declarations.hpp"
#include "user/t1/parameter_definitions.hpp"

namespace tilewright::bindings {
namespace {

/// For each `__global__` function that the file defines, the names of its parameters.
nb::dict declared_kernels(const nb::bytes& path, const std::vector<std::string>& options) {
  const std::string text = whole_text(
      user_source(read_user_source(path.c_str()), path.c_str(), sort_options(options).common));
  nb::dict kernels;
  for (const KernelDeclaration& kernel : find_kernels(source_tokens(text))) {
    nb::list names;
    for (const Declared& parameter : kernel.parameters) names.append(parameter.name);
    kernels[kernel.name.c_str()] = names;
  }
  return kernels;
}

/// Needs no GPU. A `static_assert` may rule the default out, so a few more are tried.
Signature compiled_signature(const UserKernel& kernel, const DeviceInfo& device) {
  constexpr double most_tries = 8;
  const int capability = device.is_gpu() ? device.capability : capability_without_a_gpu;
  const auto of = [&](const Config& config) {
    return read_signature(compile(kernel.kernel_file().source(config), capability).probe);
  };
  try {
    return of(default_config(kernel, kernel.problem(), device));
  } catch (const CompileError& first) {
    const std::unique_ptr<Domain> domain = domain_of(kernel, kernel.problem(), device);
    const double tries = domain->listed() ? std::min(most_tries, domain->size()) : 0;
    for (int i = 1; i < tries; ++i) try {
        return of(
            domain->config(domain->at(static_cast<std::uint64_t>(i * domain->size() / tries))));
      } catch (const CompileError&) {
        // The default's error is the one to show.
      }
    throw InputError(first.what());
  }
}

std::vector<NamedParameter> signature(Context& context, const std::string& document,
                                      const std::vector<std::string>& labels) {
  Signature types;
  run_interruptibly([&] {
    types = compiled_signature(kernel_of(document), detail::Runtime::of(context).device().info());
  });
  return labelled(types, labels);
}

/// Without arrays to stream, the problem is on the device.
Problem placed(const std::vector<const Array*>& streamed, const detail::Runtime& runtime) {
  if (streamed.empty()) return {};
  const DeviceScope scope(runtime.device().info());
  const bool is_pageable = std::ranges::any_of(streamed, [&](const Array* array) {
    return runtime.device().access_to(array->data, array->bytes()) == Access::staged;
  });
  return {.data = is_pageable ? Place::pageable : Place::pinned,
          .memory_limit = runtime.users_limit()};
}

nb::dict tune(Context& context, const std::string& document,
              const std::vector<const Array*>& streamed, const TuneOptions& options,
              const nb::callable& progress) {
  const UserKernel kernel = kernel_of(document);
  return run_tuning(context, kernel, progress, [&](const Progress& shown) {
    const detail::Runtime& runtime = detail::Runtime::of(context);
    const DeviceInfo& device = runtime.device().info();
    const Problem problem = kernel.complete(placed(streamed, runtime), device);
    kernel.require_runnable(device);
    const MemoryFile for_workers(document);
    return tune_into_store(
        context, kernel, problem,
        {.command = {find_worker_program(), "--kernel-spec=" + for_workers.path()},
         .own_processes = has_context(device) ? 2 : 1},
        options, shown);
  });
}

nb::bytes packed(const NamedParameter& parameter, nb::handle value) {
  std::vector<std::byte> bytes(parameter.type.bytes);
  pack(parameter, value, bytes.data());
  return nb::bytes(bytes.data(), bytes.size());
}

}  // namespace

UserKernel kernel_of(const std::string& document) {
  return UserKernel(T1File(parse_shallow(document), "the Kernel"));
}

std::vector<NamedParameter> labelled(const Signature& signature,
                                     const std::vector<std::string>& labels) {
  if (signature.size() != labels.size()) {
    throw InputError(fmt::format("the kernel takes {} arguments, and {} were given",
                                 signature.size(), labels.size()));
  }
  std::vector<NamedParameter> parameters;
  parameters.reserve(labels.size());
  for (const std::string& label : labels)
    parameters.push_back({signature[parameters.size()], label});
  return parameters;
}

void bind_kernels(nb::module_& module) {
  nb::class_<NamedParameter>(module, "Parameter")
      .def_ro("label", &NamedParameter::label)
      .def_prop_ro("is_pointer", [](const NamedParameter& one) { return one.type.is_pointer; })
      .def_prop_ro("is_const", [](const NamedParameter& one) { return one.points_at_const; })
      .def_prop_ro("type_name", [](const NamedParameter& one) { return to_string(one.type); })
      .def("require_suitable", &require_suitable)
      .def("pack", &packed, nb::arg().none());
  module.def("declared_kernels", &declared_kernels);
  module.def("signature", &signature);
  module.def("tune_kernel", &tune);
}

}  // namespace tilewright::bindings
