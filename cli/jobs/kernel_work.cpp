#include "cli/jobs/kernel_work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "user/streaming/choice.hpp"
#include "user/streaming/reduction.hpp"
#include "user/streaming/rehearsal.hpp"
#include "user/t1/buffers.hpp"

namespace tilewright {
namespace {

using Passing = Argument::Passing;

void ignore_progress(std::size_t /*bytes*/) {}

KernelWork::Number exactly(const NumberType& type, const std::byte* from) {
  if (type.kind == 'f') return type.load(from);
  if (type.bytes < 8) return static_cast<std::int64_t>(type.load(from));
  std::uint64_t bits = 0;
  std::memcpy(&bits, from, sizeof(bits));
  if (type.kind == 'u') return bits;
  return static_cast<std::int64_t>(bits);
}

/// A dry run on a machine with no GPU plans for an assumed one.
DeviceInfo gpu_for(const FileJob& job) {
  return job.device().is_gpu() ? job.device() : assumed_gpu();
}

std::size_t limit_for(const FileJob& job) {
  return job.device_limit() > 0 ? job.device_limit()
                                : default_memory_limit(gpu_for(job).total_bytes);
}

}  // namespace

KernelWork::KernelWork(RequestedKernel requested, const FileJob& job)
    : requested_(std::move(requested)),
      job_(job),
      limit_(limit_for(job)),
      choice_(look_up_streamed(job.stores(), kernel(), problem(), gpu_for(job), limit_)),
      code_(kernel().slab_code(choice_.config, gpu_for(job))) {
  passed_arguments(kernel().arguments(), code_.signature);
}

Problem KernelWork::problem() const {
  Problem streamed = kernel().problem();
  streamed.data = Place::pinned;
  streamed.memory_limit = limit_;
  return streamed;
}

const Argument& KernelWork::argument(const std::string& name) const {
  return *std::ranges::find(kernel().arguments(), name, &Argument::name);
}

ArgumentFiles KernelWork::files(const std::string& name) const {
  return requested_.files.contains(name) ? requested_.files.at(name) : ArgumentFiles();
}

Explanation KernelWork::explain(const Pass& /*pass*/, const std::vector<NamedStore>& /*stores*/,
                                const DeviceInfo& /*device*/, std::size_t /*limit*/) const {
  return kernel().explain(problem(), config(), gpu_for(job_));
}

// Ranks divide the grid by its blocks, so those must mean the same rows on all.
std::string KernelWork::identity() const {
  return fmt::format("{} {} {} {}", kernel().source_hash(config()), kernel().inputs_hash(),
                     code_.blocks(), code_.layout.rows_per_block(config()));
}

Memory KernelWork::contents(const std::string& name) const {
  const Argument& own = argument(name);
  const NpyFile* const input = files(name).input;
  if (input == nullptr) return own.fill.make(own.elements);
  Memory memory = allocate_pageable(own.bytes());
  DataFile(*input, own.type).read(memory.get());
  return memory;
}

std::span<std::byte> KernelWork::whole(int array) const {
  const std::string& name = code_.layout.arrays[array].name;
  return {values_.at(name).get(), argument(name).bytes()};
}

void KernelWork::start(const Pass& pass, detail::Runtime& runtime) {
  const std::vector<DeclaredArray>& arrays = code_.layout.arrays;
  for (const Argument& one : kernel().arguments()) {
    const auto array = std::ranges::find(arrays, one.name, &DeclaredArray::name);
    if (array == arrays.end() || !array->is_split()) values_[one.name] = contents(one.name);
  }
  Device& device = runtime.device();
  const DeviceScope scope(device.info());
  // CUDA itself stages what is not pinned, which suits arrays that move only once for each tile.
  PerArgument<Access> access{};
  access.fill(Access::copied);
  streamed_ = kernel().load_streamed(config(), limit_, access, device);
  rehearse(pass, set_constants(device));
  // A reduction's initial value must count once, so only rank 0 keeps it.
  for (int i = 0; i < std::ssize(arrays) && job_.communicator().rank() > 0; ++i) {
    if (arrays[i].reduce != Reduce::none)
      fill_with_identity(arrays[i].reduce, argument(arrays[i].name).type, whole(i));
  }
}

std::vector<std::string> KernelWork::set_constants(Device& device) {
  Stream& stream = device.callers_stream(nullptr);
  std::vector<std::string> names;
  for (const auto& [position, variable] : find_symbols(kernel().arguments(), streamed_->kernel())) {
    names.push_back(kernel().arguments()[position].name);
    stream.copy({variable.data(), values_.at(names.back()).get(), variable.size()});
  }
  stream.synchronize();
  return names;
}

void KernelWork::rehearse(const Pass& pass, const std::vector<std::string>& constants) {
  const auto& plan = dynamic_cast<const SlabPlan&>(*pass.plan);
  const std::vector<DeclaredArray>& arrays = code_.layout.arrays;
  std::vector<Memory> windows(arrays.size());
  Rehearsal rehearsal(*streamed_, constants, [&](const Range& blocks) {
    Arguments tiles = pass.arguments();
    for (int i = 0; i < std::ssize(arrays); ++i) {
      if (!arrays[i].is_split()) continue;
      ArrayArgument& tile = tiles[i];
      const Range rows = plan.window(i, blocks);
      tile.first_row = rows.first;
      tile.rows = rows.count;
      windows[i] = allocate_pageable(tile.bytes());
      tile.data = windows[i].get();
      if (tile.use != Use::write)
        pass.sources[i].read({rows.first, 0, rows.count, tile.cols, tile.data, tile.cols},
                             ignore_progress);
    }
    return with_the_rest(tiles, true);
  });
  rehearsal.run(plan.blocks_per_slab(), Rehearsal::Outputs::blank);
  for (int i = 0; i < std::ssize(arrays) && job_.communicator().size() > 1; ++i) {
    if (arrays[i].reduce != Reduce::none)
      rehearsal.require_reduction(i, argument(arrays[i].name).type, plan.blocks_per_slab());
  }
}

/// Adds the scalars and the arrays that are not split. The tile of a write-only output is not read
/// from a file, so it is set to the argument's fill value if it will be uploaded.
SlabArguments KernelWork::with_the_rest(Arguments tiles, bool fills_outputs) const {
  const std::vector<DeclaredArray>& arrays = streamed_->code().layout.arrays;
  for (int i = 0; i < std::ssize(arrays); ++i) {
    ArrayArgument& tile = tiles[i];
    if (!arrays[i].is_split()) {
      tile.data = whole(i).data();
    } else if (tile.use == Use::write && (fills_outputs || arrays[i].use == Use::update)) {
      const Memory element = argument(arrays[i].name).fill.make(1);
      auto* const data = static_cast<std::byte*>(tile.data);
#pragma omp parallel for
      for (Index row = 0; row < tile.rows; ++row)
        std::memcpy(data + row * tile.cols, element.get(), tile.cols);
    }
  }
  SlabArguments call = {tiles, {}};
  for (const std::size_t position : passed_arguments(kernel().arguments(), code_.signature)) {
    const auto value = values_.find(kernel().arguments()[position].name);
    call.values.push_back(value == values_.end() ? nullptr : value->second.get());
  }
  return call;
}

/// A kernel that reads a write-only output was probably meant to update its file.
void KernelWork::require_old_contents_unread() const {
  for (int i = 0; i < std::ssize(code_.layout.arrays); ++i) {
    if (!streamed_->had(read_unwritten, i)) continue;
    const std::string& name = code_.layout.arrays[i].name;
    const std::optional<std::filesystem::path> output = files(name).output;
    if (std::error_code missing; !output || !exists(*output, missing)) continue;
    throw WrongDeclaration(fmt::format(
        "{0} reads {1}, which is WriteOnly, so the contents of {2} would be lost: give {1} the "
        "AccessType ReadWrite, or remove that file to start from zeros",
        kernel().name(), name, output->string()));
  }
}

Run KernelWork::compute(const Arguments& tiles, detail::Runtime& runtime, Loads& loads) {
  const DeviceScope scope(runtime.device().info());
  streamed_->run(with_the_rest(tiles, false));
  require_old_contents_unread();
  loads = streamed_->loads();
  Run run = detail::report(choice_, streamed_->plan().peak_bytes());
  run.bottleneck = to_string(loads.bottleneck());
  return run;
}

void KernelWork::finish() {
  Communicator& communicator = job_.communicator();
  for (int i = 0; i < std::ssize(code_.layout.arrays); ++i) {
    const DeclaredArray& array = code_.layout.arrays[i];
    const Argument& own = argument(array.name);
    // Each rank gets every rank's part, so a long array goes in pieces.
    for (std::size_t at = 0; array.reduce != Reduce::none && at < own.bytes(); at += mib) {
      const std::span<std::byte> piece = streamed_
                                             ? whole(i).subspan(at, std::min(mib, own.bytes() - at))
                                             : std::span<std::byte>();
      const std::vector<std::string> parts = communicator.gather(
          "reduce", std::string(reinterpret_cast<const char*>(piece.data()), piece.size()));
      for (std::size_t rank = 1; rank < parts.size() && communicator.rank() == 0; ++rank) {
        if (parts[rank].empty()) continue;  // It had no blocks.
        combine(array.reduce, own.type, piece,
                reinterpret_cast<const std::byte*>(parts[rank].data()));
      }
    }
  }
  if (communicator.rank() > 0) return;
  for (const auto& [array, target] : targets_)
    target.write({0, 0, target.rows, target.cols, whole(array).data(), target.cols},
                 ignore_progress);
}

std::map<std::string, std::vector<KernelWork::Number>> KernelWork::reductions() const {
  std::map<std::string, std::vector<Number>> all;
  for (const DeclaredArray& array : code_.layout.arrays) {
    if (array.reduce == Reduce::none || !streamed_) continue;
    const Argument& own = argument(array.name);
    for (std::size_t at = 0; at < own.bytes(); at += own.type.bytes)
      all[array.name].push_back(exactly(own.type, values_.at(array.name).get() + at));
  }
  return all;
}

}  // namespace tilewright
