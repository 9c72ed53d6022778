#include "user/t1/buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "user/streaming/rehearsal.hpp"

namespace tilewright {

using Passing = Argument::Passing;

std::vector<std::size_t> passed_arguments(const std::vector<Argument>& arguments,
                                          const Signature& signature) {
  std::vector<std::size_t> positions;
  std::vector<NamedType> types;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Passing passing = arguments[i].passing;
    // A kernel that reads such a buffer from constant memory alone may have no parameter for it.
    if (passing == Passing::symbol ||
        (passing == Passing::both && types.size() == signature.size()))
      continue;
    positions.push_back(i);
    types.push_back({arguments[i].name, arguments[i].type.passed(passing != Passing::scalar)});
  }
  require_matching(signature, types);
  return positions;
}

std::vector<Symbol> find_symbols(const std::vector<Argument>& arguments,
                                 const LoadedKernel& kernel) {
  std::vector<Symbol> symbols;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& argument = arguments[i];
    if (argument.passing != Passing::symbol && argument.passing != Passing::both) continue;
    const std::span<std::byte> variable = kernel.variable(argument.name);
    if (variable.size() < argument.bytes() && argument.passing == Passing::symbol) {
      throw InputError(fmt::format("the kernel has no __constant__ variable {} of {} bytes or more",
                                   argument.name, argument.bytes()));
    }
    // An array that is sized for the largest value of a parameter may be longer than this one
    // needs.
    if (!variable.empty())
      symbols.push_back({i, variable.first(std::min(variable.size(), argument.bytes()))});
  }
  return symbols;
}

ArgumentBuffers::ArgumentBuffers(const std::vector<Argument>& arguments, Contents contents,
                                 Place place, Device& device)
    : arguments_(arguments), scalars_(contents), place_(place), device_(device) {
  for (const Argument& argument : arguments) {
    Buffer& buffer = buffers_.emplace_back();
    if (argument.passing == Passing::scalar || argument.passing == Passing::symbol) continue;
    buffer.memory.emplace(dense(1, static_cast<Index>(argument.bytes())), 1, place, device,
                          buffers_.size());
    buffer.address = buffer.memory->matrix().data;
    buffer.is_input = argument.read_only;
  }
  load(std::move(contents));
}

void ArgumentBuffers::load(Contents contents) {
  const Contents before = std::exchange(contents_, std::move(contents));
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (buffers_[i].memory && (before.empty() || before[i] != contents_[i])) write(i);
  }
}

void ArgumentBuffers::write(std::size_t position) {
  Buffer& buffer = buffers_[position];
  const std::byte* const contents = contents_[position].get();
  const std::size_t bytes = arguments_[position].bytes();
  buffer.memory->write(
      [&](const Segment& part) { std::memcpy(part.data, contents + part.col, part.count); });
  buffer.last_checksum = buffer.loaded_checksum = buffer.memory->checksum();

  buffer.byte.reset();
  if (arguments_[position].read_only) return;
  if (std::memcmp(contents, contents + 1, bytes - 1) == 0) {
    buffer.byte = static_cast<unsigned char>(contents[0]);
    return;
  }
  if (place_ != Place::device) return;
  if (!buffer.spare) buffer.spare = device_.allocate(bytes, Place::device);
  Stream& stream = device_.callers_stream(nullptr);
  stream.copy({buffer.spare.get(), buffer.address, bytes});
  stream.synchronize();
}

std::shared_ptr<ArgumentBuffers::Bound> ArgumentBuffers::attach(LoadedKernel kernel) {
  auto bound = std::make_shared<Bound>(Bound{std::move(kernel)});
  const Signature& signature = bound->kernel.signature;
  for (const std::size_t i : passed_arguments(arguments_, signature)) {
    Buffer& buffer = buffers_[i];
    // Files often leave AccessType out, and the default is ReadWrite.
    buffer.is_input =
        arguments_[i].read_only ||
        (!arguments_[i].declared_output && signature[bound->arguments.size()].points_at_const);
    bound->arguments.push_back(buffer.memory ? &buffer.address
                                             : static_cast<void*>(scalars_[i].get()));
  }
  bound->symbols = find_symbols(arguments_, bound->kernel);
  bound_.remove_if([](const std::weak_ptr<Bound>& one) { return one.expired(); });
  bound_.push_back(bound);

  Stream& stream = device_.callers_stream(nullptr);
  restore(stream);
  stream.synchronize();
  return bound;
}

Job ArgumentBuffers::bind(LoadedKernel kernel) {
  return [bound = attach(std::move(kernel))](Stream& stream) {
    bound->kernel.launch(stream, bound->arguments.data());
  };
}

std::shared_ptr<const SlabArguments> ArgumentBuffers::bind(StreamedKernel& kernel) {
  const std::shared_ptr<Bound> bound = attach(kernel.kernel());
  const auto call = std::make_shared<std::pair<SlabArguments, std::shared_ptr<Bound>>>(
      SlabArguments{kernel.arguments(), bound->arguments}, bound);
  for (int array = 0; const std::size_t position : kernel.code().positions)
    call->first.arrays[array++].data = *static_cast<void**>(bound->arguments[position]);

  std::vector<std::string> constants;
  for (const Symbol& symbol : bound->symbols) constants.push_back(arguments_[symbol.position].name);
  Rehearsal(kernel, constants, [&](const Range& /*blocks*/) { return call->first; }).run();
  return {call, &call->first};
}

void ArgumentBuffers::restore_on_host(std::size_t position) {
  Buffer& buffer = buffers_[position];
  if (!buffer.memory || buffer.is_input) return;
  buffer.memory->write([&](const Segment& part) {
    buffer.byte ? std::memset(part.data, *buffer.byte, part.count)
                : std::memcpy(part.data, contents_[position].get() + part.col, part.count);
  });
}

// Outputs are reset to their own fill and not to a poison value, because a kernel may add to them.
void ArgumentBuffers::restore(Stream& stream) {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const Buffer& buffer = buffers_[i];
    if (place_ != Place::device) {
      restore_on_host(i);
    } else if (buffer.byte) {
      stream.fill(buffer.address, *buffer.byte, arguments_[i].bytes());
    } else if (buffer.spare) {
      stream.copy({buffer.address, buffer.spare.get(), arguments_[i].bytes()});
    }
  }
  for (const std::weak_ptr<Bound>& one : bound_) {
    const std::shared_ptr<Bound> bound = one.lock();
    if (!bound) continue;
    for (const auto& [position, variable] : bound->symbols)
      stream.copy({variable.data(), contents_[position].get(), variable.size()});
  }
}

std::optional<std::string> ArgumentBuffers::find_damage(std::vector<std::uint64_t>& checksums) {
  checksums.assign(buffers_.size(), 0);
  std::optional<std::string> damage;
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    Buffer& buffer = buffers_[i];
    if (!buffer.memory) continue;
    checksums[i] = buffer.memory->checksum();
    if (checksums[i] != buffer.last_checksum && !buffer.memory->guards_intact()) {
      damage = "it wrote outside " + arguments_[i].name;
    } else if (buffer.is_input && checksums[i] != buffer.loaded_checksum) {
      damage = "it changed its input " + arguments_[i].name;
    } else {
      buffer.last_checksum = checksums[i];
      continue;
    }
    buffer.memory->poison();  // Repairs the guards, or the next configuration would be blamed too.
    write(i);
  }
  return damage;
}

Memory ArgumentBuffers::read(std::size_t position) {
  Memory copy = allocate_pageable(arguments_[position].bytes());
  buffers_[position].memory->read(
      [&](const Segment& part) { std::memcpy(copy.get() + part.col, part.data, part.count); });
  return copy;
}

}  // namespace tilewright
