#include "user/streaming/rehearsal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "device/profiler_range.hpp"
#include "runtime/core/guarded_matrix.hpp"
#include "user/streaming/reduction.hpp"

namespace tilewright {
namespace {

constexpr std::size_t most_rehearsed_bytes = 8 * mib;  // Of one array, unless a block has more.

ArrayArgument& grid_of(SlabArguments& arguments) {
  return arguments.arrays[arguments.arrays.size() - 1];
}

void set_blocks(SlabArguments& arguments, const Range& blocks) {
  grid_of(arguments).first_row = blocks.first;
  grid_of(arguments).rows = blocks.count;
}

/// The comparison is loose, because the order of floating-point atomics varies. A wrong `Reduce`
/// still shows, since it is off by half or more.
bool are_near(const NumberType& type, const std::vector<std::byte>& actual,
              const std::vector<std::byte>& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t at = 0; at < expected.size(); at += type.bytes) {
    const double number = type.load(&expected[at]);
    if (!std::isfinite(number)) continue;
    error += std::abs(type.load(&actual[at]) - number);
    size += std::abs(number);
  }
  return error <= size / 4;
}

}  // namespace

Rehearsal::Rehearsal(StreamedKernel& kernel, std::vector<std::string> constants, Fetch fetch)
    : kernel_(kernel),
      layout_(kernel.code().layout),
      constants_(std::move(constants)),
      fetch_(std::move(fetch)) {}

void Rehearsal::run(Index most_blocks, Outputs outputs) {
  const ProfilerRange range("rehearsal");
  const Range first = slab_at_the_start(most_blocks);
  const Range last = slab_at_the_end(most_blocks);
  select(first);
  find_unwritten_outputs(at_once(), outputs);
  if (last.first == 0) return;
  select(last);
  find_unwritten_outputs(at_once(), outputs);
  require_long_indices(first, last);
}

// An index that has overflowed usually points outside the window. But a negative one may also fail
// a test such as `i < n`, and then the blocks beyond 2^31 elements pass over every long array.
void Rehearsal::require_long_indices(const Range& first, const Range& last) {
  const DeclaredArray* longest = nullptr;
  Index first_beyond = last.first;
  for (int i = 0; i < std::ssize(layout_.arrays); ++i) {
    const DeclaredArray& array = layout_.arrays[i];
    if (!array.is_long()) continue;
    const Index beyond = divide_up(reach_of_an_int, kernel_.plan().cut(i).rows_per_block);
    if (beyond >= last.end()) continue;
    first_beyond = std::max(first_beyond, beyond);
    if (longest == nullptr || array.elements > longest->elements) longest = &array;
  }
  const auto touch_a_long_array = [&](const Range& blocks) {
    return strays_in(blocks, {.closes_long_arrays = true});
  };
  if (longest == nullptr || touch_a_long_array({first_beyond, last.end() - first_beyond}) ||
      !touch_a_long_array(first))
    return;
  throw WrongDeclaration(fmt::format(
      "{} cannot be streamed: its last blocks do not touch {}, so its 32-bit indices cannot reach "
      "all {} elements: compute them in size_t or long long",
      kernel_.code().source.name, longest->name, longest->elements));
}

Range Rehearsal::slab_at_the_start(Index most_blocks) const {
  Index count = std::min(most_blocks, kernel_.plan().blocks_per_slab());
  for (int i = 0; i < std::ssize(layout_.arrays); ++i) {
    const Index block_bytes =
        kernel_.plan().cut(i).rows_per_block * layout_.arrays[i].element_bytes;
    if (block_bytes > 0)
      count = std::min(count, std::max<Index>(2, most_rehearsed_bytes / block_bytes));
  }
  return {0, count};
}

// A grid may have blocks beyond the last row, which would show nothing.
Range Rehearsal::slab_at_the_end(Index most_blocks) const {
  Index end = 0;
  for (int i = 0; i < std::ssize(layout_.arrays); ++i) {
    const SlabCut& cut = kernel_.plan().cut(i);
    if (!cut.is_whole())
      end = std::max(end, divide_up(layout_.arrays[i].elements, cut.rows_per_block));
  }
  end = std::min(end, kernel_.code().blocks());
  const Index count = std::min(end, slab_at_the_start(most_blocks).count);
  return {end - count, count};
}

void Rehearsal::select(const Range& blocks) {
  blocks_ = blocks;
  arguments_ = fetch_(blocks);
  set_blocks(arguments_, blocks);
  before_ = read();
}

std::span<std::byte> Rehearsal::writable(int array) const {
  if (layout_.arrays[array].use == Use::read) return {};
  const ArrayArgument& held = arguments_.arrays[array];
  const Range rows = kernel_.plan().window(array, blocks_);
  return {static_cast<std::byte*>(held.data) + (rows.first - held.first_row) * held.cols,
          static_cast<std::size_t>(rows.count * held.cols)};
}

Rehearsal::Contents Rehearsal::read() const {
  Stream& stream = kernel_.device().callers_stream(nullptr);
  Contents contents(layout_.arrays.size());
  for (int i = 0; i < std::ssize(contents); ++i) {
    const std::span<std::byte> bytes = writable(i);
    contents[i].resize(bytes.size());
    stream.copy({.to = contents[i].data(),
                 .from = bytes.data(),
                 .row_bytes = bytes.size(),
                 .may_cross_gpus = true});
  }
  stream.synchronize();
  return contents;
}

void Rehearsal::write(const Contents& contents) const {
  Stream& stream = kernel_.device().callers_stream(nullptr);
  for (int i = 0; i < std::ssize(contents); ++i)
    stream.copy({.to = writable(i).data(),
                 .from = contents[i].data(),
                 .row_bytes = contents[i].size(),
                 .may_cross_gpus = true});
  stream.synchronize();
}

// The kernel is loaded anew, since it may keep a counter or the like in a global variable.
Rehearsal::Contents Rehearsal::outcome(const SlabArguments& arguments,
                                       StreamedKernel::Trial trial) const {
  const LoadedKernel copy = kernel_.load_copy(constants_);
  trial.kernel = &copy;
  try {
    kernel_.run(arguments, trial);
  } catch (const WrongDeclaration&) {
    write(before_);
    throw;
  }
  Contents after = read();
  write(before_);
  return after;
}

/// One launch, with all that the outputs held on the device too, as if they were resident.
Rehearsal::Contents Rehearsal::at_once() const {
  SlabArguments resident = arguments_;
  for (ArrayArgument& array : resident.arrays) {
    if (array.use == Use::write) array.use = Use::update;
  }
  return outcome(resident, {.step = blocks_.count});
}

// A write-only output is not uploaded, so its slot is poisoned here. If the result then differs, or
// the marks have gaps, the kernel reads the output or leaves part of it unwritten, as a stencil may
// leave its border.
void Rehearsal::find_unwritten_outputs(const Contents& resident, Outputs outputs) {
  const Contents streamed = outcome(
      arguments_, {.step = divide_up(blocks_.count, 3), .blank = GuardedMatrix::poison_byte});
  if (outputs == Outputs::blank) return;  // An upload would bring what a slot starts with anyway.
  for (int i = 0; i < std::ssize(streamed); ++i) {
    const bool has_gaps = kernel_.had(read_unwritten, i) || kernel_.had(left_unwritten, i);
    if (layout_.arrays[i].use == Use::write && (has_gaps || streamed[i] != resident[i]))
      kernel_.upload_too(i);
  }
}

bool Rehearsal::strays_in(const Range& blocks, StreamedKernel::Trial trial) try {
  select(blocks);
  trial.step = blocks.count;
  outcome(arguments_, trial);
  return false;
} catch (const WrongDeclaration&) {
  return true;
}

void Rehearsal::require_reduction(int array, const NumberType& type, Index most_blocks) {
  const Reduce reduce = layout_.arrays[array].reduce;
  const Range slab = slab_at_the_start(most_blocks);
  select(slab);
  const Contents original = before_;
  fill_with_identity(reduce, type, before_[array]);
  write(before_);
  const std::vector<std::byte> alone = at_once()[array];
  // On top of their own result, the same blocks must double a sum, and leave a minimum or a
  // maximum.
  const auto combines_with = [&](std::vector<std::byte> start) {
    before_[array] = start;
    write(before_);
    const std::vector<std::byte> actual = at_once()[array];
    combine(reduce, type, start, alone.data());
    return type.kind == 'f' && reduce == Reduce::sum ? are_near(type, actual, start)
                                                     : actual == start;
  };
  const bool combines = combines_with(alone) && combines_with(original[array]);
  write(original);
  if (combines) return;
  throw WrongDeclaration(fmt::format(
      "{} cannot be divided among ranks: {} is declared as a {}, and its partial results do not "
      "combine so: check its Reduce",
      kernel_.code().source.name, layout_.arrays[array].name, to_string(reduce)));
}

}  // namespace tilewright
