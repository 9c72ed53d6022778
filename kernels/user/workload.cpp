#include "kernels/user/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace tilewright {

using Passing = Argument::Passing;

void require_matching(const std::vector<std::size_t>& parameter_bytes,
                      const std::vector<std::size_t>& argument_bytes) {
  if (parameter_bytes.size() != argument_bytes.size()) {
    throw InputError(fmt::format("the kernel takes {} arguments, and {} were given",
                                 parameter_bytes.size(), argument_bytes.size()));
  }
  for (std::size_t i = 0; i < parameter_bytes.size(); ++i) {
    if (parameter_bytes[i] == argument_bytes[i]) continue;
    throw InputError(
        fmt::format("argument {} has {} bytes, and the kernel takes {} there: check its type",
                    i + 1, argument_bytes[i], parameter_bytes[i]));
  }
}

UserWorkload::UserWorkload(const UserKernel& kernel, Device& device)
    : kernel_(kernel), device_(device) {
  Stream& stream = device.callers_stream(nullptr);
  for (const Argument& argument : kernel.arguments()) {
    held_.push_back({argument, argument.fill.make(argument.elements)});
    Held& held = held_.back();
    if (argument.passing == Passing::scalar || argument.passing == Passing::symbol) continue;
    held.address =
        held.buffer
            .emplace(dense(1, static_cast<Index>(argument.bytes())), 1, Place::device, device)
            .matrix()
            .data;
    if (!argument.changes_its_input) continue;
    held.spare = device.allocate(argument.bytes(), Place::device);
    stream.copy({held.spare.get(), held.initial.get(), argument.bytes()});
  }
  stream.synchronize();
  fill_buffers();
}

std::vector<void*> UserWorkload::launch_arguments(const GpuKernel& kernel) {
  const std::vector<std::size_t> parameters = kernel.parameter_bytes();
  std::vector<void*> pointers;
  std::vector<std::size_t> sizes;
  for (Held& held : held_) {
    const Passing passing = held.argument.passing;
    // A kernel that reads such a buffer from constant memory alone may have no parameter for it.
    if (passing == Passing::symbol ||
        (passing == Passing::both && sizes.size() == parameters.size()))
      continue;
    pointers.push_back(passing == Passing::scalar ? static_cast<void*>(held.initial.get())
                                                  : &held.address);
    sizes.push_back(passing == Passing::scalar ? held.argument.bytes() : sizeof(void*));
  }
  require_matching(parameters, sizes);
  return pointers;
}

Job UserWorkload::job(const Config& config) {
  const Dimensions dimensions = kernel_.kernel_file().dimensions(config);
  const GpuKernel kernel(kernel_.kernel_file().source(config), device_.info());
  kernel.require_launchable(dimensions);

  Stream& stream = device_.callers_stream(nullptr);
  for (const Held& held : held_) {
    const Argument& argument = held.argument;
    if (argument.passing != Passing::symbol && argument.passing != Passing::both) continue;
    const std::span<std::byte> variable = kernel.variable(argument.name);
    if (variable.empty() && argument.passing == Passing::both) continue;
    if (variable.size() < argument.bytes() && argument.passing == Passing::symbol) {
      throw InputError(fmt::format("the kernel has no __constant__ variable {} of {} bytes or more",
                                   argument.name, argument.bytes()));
    }
    // An array that is sized for the largest value of a parameter may be longer than this one
    // needs.
    stream.copy({variable.data(), held.initial.get(), std::min(variable.size(), argument.bytes())});
  }
  stream.synchronize();
  return [kernel, dimensions, pointers = launch_arguments(kernel)](Stream& on) mutable {
    kernel.launch(on, dimensions, pointers.data());
  };
}

Job UserWorkload::reset() {
  return [this](Stream& stream) {
    for (const Held& held : held_) {
      if (held.spare) stream.copy({held.address, held.spare.get(), held.argument.bytes()});
    }
  };
}

// With each argument's own fill and not with poison, because a kernel may add to its output.
void UserWorkload::fill_buffers() {
  for (Held& held : held_) {
    if (held.buffer)
      held.buffer->write([&](const Segment& part) {
        std::memcpy(part.data, held.initial.get() + part.col, part.count);
      });
  }
}

Memory UserWorkload::read_back(Held& held) {
  Memory copy = allocate_pageable(held.argument.bytes());
  held.buffer->read(
      [&](const Segment& part) { std::memcpy(copy.get() + part.col, part.data, part.count); });
  return copy;
}

void UserWorkload::run_the_default() {
  const Config usual = default_config(kernel_, kernel_.problem(), device_.info());
  Stream& stream = device_.callers_stream(nullptr);
  try {
    const Job run = job(usual);
    run(stream);
    stream.synchronize();
    for (Held& held : held_) {
      if (held.buffer && !held.buffer->guards_intact())
        throw Error("it wrote outside " + held.argument.name);
      if (!held.argument.checked || held.reference) continue;
      if (held.reference.emplace(held.argument, read_back(held)).judge(read_back(held).get())) {
        throw Error(fmt::format("it leaves a NaN in {}, which the inputs' fills may cause",
                                held.argument.name));
      }
    }
  } catch (const Error& error) {
    throw Error(
        fmt::format("the default configuration ({}) is the reference, and it failed: {}. Mend it, "
                    "or give another Default, or ReferenceArguments",
                    format_values(usual), error.what()));
  }
}

void UserWorkload::prepare() {
  for (Held& held : held_) {
    const Argument& argument = held.argument;
    if (argument.expected && !held.reference)
      held.reference.emplace(argument, argument.expected->make(argument.elements));
  }
  if (std::ranges::any_of(
          held_, [](const Held& held) { return held.argument.checked && !held.reference; }))
    run_the_default();
}

std::optional<std::string> UserWorkload::check(const Job& job, Stream& stream) {
  prepare();
  fill_buffers();
  job(stream);
  stream.synchronize();

  std::optional<std::string> fault;
  for (Held& held : held_) {
    if (!held.buffer || held.buffer->guards_intact()) continue;
    held.buffer->poison();  // Or the next configuration would get the blame too.
    fault = "it wrote outside " + held.argument.name;
  }
  for (Held& held : held_) {
    if (!fault && held.reference) fault = held.reference->judge(read_back(held).get());
  }
  if (fault) fill_buffers();
  return fault;
}

}  // namespace tilewright
