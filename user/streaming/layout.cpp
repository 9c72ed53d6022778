#include "user/streaming/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "io/hash.hpp"
#include "runtime/core/matrix_operation.hpp"
#include "user/streaming/declarations.hpp"

namespace tilewright {
namespace {

constexpr std::array streaming_parameters = {"pin", "streams", "chunk"};
constexpr Index most_chunk = Index{1} << 20;  // In KiB, as the parameter is.
constexpr double most_elements_per_block = 0x1p30;
constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

std::optional<Index> whole_within(const Value& value, Index least, Index most) {
  const auto* const whole = std::get_if<std::int64_t>(&value);
  return whole != nullptr && *whole >= least && *whole <= most ? std::optional(*whole)
                                                               : std::nullopt;
}

}  // namespace

SlabLayout::SlabLayout(const T1File& file, const Shape& size)
    : axis_(read_split_axis(file)),
      parameters_(file.names(size).variables),
      rows_per_block_(file.kernel()["SplitGrid"]["RowsPerBlock"].expression(file.names(size))) {
  arrays = read_declared_arrays(file, size);
  for (const char* name : streaming_parameters) {
    if (std::ranges::count(parameters_, name) > 0)
      throw InputError(
          fmt::format("a streamed kernel cannot have a parameter {} of its own: rename it", name));
  }
}

Index SlabLayout::rows_per_block(const Config& config) const {
  std::vector<const Value*> values;
  values.reserve(parameters_.size());
  for (const std::string& name : parameters_) values.push_back(&config.values.at(name));
  const Index rows = rows_per_block_.whole(values);
  const Index longest_row = std::ranges::max(arrays, {}, &DeclaredArray::row_size).row_size;
  if (rows < 1 ||
      static_cast<double>(rows) * static_cast<double>(longest_row) > most_elements_per_block) {
    throw InputError(
        fmt::format("RowsPerBlock is {}: give 1 or more, of 2^30 elements at most", rows));
  }
  return rows;
}

std::vector<std::size_t> SlabLayout::bind(const Signature& signature) {
  std::vector<std::size_t> positions;
  for (std::size_t i = 0; i < signature.size(); ++i) {
    if (signature[i].type.is_pointer) positions.push_back(i);
  }
  while (arrays.size() > positions.size() && arrays.back().may_be_omitted) arrays.pop_back();
  if (arrays.size() != positions.size()) {
    throw InputError(fmt::format(
        "the kernel takes {} pointers, and {} arrays are declared: each array of a streamed kernel "
        "must be a parameter of its own, and not part of a struct",
        positions.size(), arrays.size()));
  }
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (signature[positions[i]].points_at_const && arrays[i].reduce == Reduce::none)
      arrays[i].use = Use::read;
  }
  return positions;
}

// Copies gain nothing beyond 32 MiB, and overlap needs a dozen slabs or more.
Index SlabLayout::largest_chunk(const Problem& problem) const {
  std::size_t room = problem.memory_limit.value_or(no_limit);
  std::size_t split_bytes = 0;
  for (const DeclaredArray& array : arrays) {
    const std::size_t bytes = array.is_resident ? 0 : array.elements * array.element_bytes;
    if (array.is_split()) split_bytes += bytes;
    if (!array.is_split()) room -= std::min(room, bytes);
  }
  const std::size_t overlaps = std::clamp(split_bytes / 16, mib, 32 * mib);
  // The chunk is at most a quarter of the room, rounded down to a power of two. The extra 1/32
  // keeps a small unsplit array from halving it, which is safe because a slab shrinks to fit.
  const std::size_t quarter = room / 4 + room / 32;
  return static_cast<Index>(std::bit_floor(std::max(4 * kib, std::min(quarter, overlaps)) / kib));
}

void SlabLayout::extend(Space& space, const Problem& problem) const {
  const Index chunk = largest_chunk(problem);
  if (problem.data == Place::pageable) {
    space.conditions.push_back(
        {{space.parameters.size()},
         [at = space.parameters.size()](auto values, std::int64_t& /*work*/) {
           return whole_within(*values[at], 0, 1).has_value();
         }});
    space.parameters.push_back({"pin", {0, 1}});
  }
  const std::size_t at = space.parameters.size();
  space.parameters.push_back({"streams", {4, 2, 1}});
  space.parameters.push_back({"chunk", {chunk, chunk / 4}});

  std::vector<std::size_t> uses = rows_per_block_.uses();
  uses.insert(uses.end(), {at, at + 1});
  // A slab shrinks to fit, so the question is only whether one block on each stream does.
  space.conditions.push_back(
      {uses, [own = *this, at, limit = problem.memory_limit.value_or(no_limit)](
                 std::span<const Value* const> values, std::int64_t& work) {
         work += 100;
         const std::optional<Index> streams = whole_within(*values[at], 1, most_streams);
         if (!streams || !whole_within(*values[at + 1], 1, most_chunk)) return false;
         const Index rows = own.rows_per_block_.whole(values.first(own.parameters_.size()));
         if (rows < 1 || static_cast<double>(rows) > most_elements_per_block)
           return true;  // Its trial reports the bad RowsPerBlock.
         const SlabPlan least(own.budget(*streams, limit, *streams, 1), {own.cuts(rows), 1, true});
         return least.peak_bytes() <= limit;
       }});
}

Config SlabLayout::rescale(Config config, const Problem& wanted, const Problem& stored) const {
  const auto chunk = config.values.find("chunk");
  if (chunk == config.values.end() || !whole_within(chunk->second, 1, most_chunk)) return config;
  // The chunk of a tiny problem or limit would cut a large one into millions of slabs.
  const Index largest = largest_chunk(wanted);
  const bool is_alike = wanted.shape == stored.shape;
  chunk->second =
      is_alike ? std::clamp(config["chunk"] * largest / largest_chunk(stored), largest / 4, largest)
               : largest;
  config.values.try_emplace("pin", 0);
  if (wanted.data != Place::pageable) config.values.erase("pin");
  return config;
}

Arguments SlabLayout::arguments(Index blocks) const {
  Arguments all;
  for (const DeclaredArray& array : arrays)
    all.push_back({dense(array.elements, array.element_bytes), opaque_type(1), array.use});
  all.push_back({dense(blocks, 0), opaque_type(1)});
  return all;
}

std::vector<SlabCut> SlabLayout::cuts(Index rows_per_block) const {
  std::vector<SlabCut> all;
  all.reserve(arrays.size() + 1);
  for (const DeclaredArray& array : arrays)
    all.push_back(
        {rows_per_block * array.row_size, array.halo * array.row_size, array.use == Use::write});
  all.push_back({1});
  return all;
}

Budget SlabLayout::budget(Index blocks, std::size_t limit, Index streams, Index chunk) const {
  Budget result = {arguments(blocks), limit, static_cast<int>(streams), chunk};
  for (std::size_t i = 0; i <= arrays.size(); ++i)
    result.in_reach.at(i) = i == arrays.size() || arrays[i].is_resident;
  return result;
}

SlabPlan SlabLayout::plan(const Config& config, Index blocks,
                          const std::optional<std::size_t>& limit) const {
  const Budget room = budget(blocks, limit.value_or(no_limit), config["streams"], config["chunk"]);
  SlabPlan::Options options = {cuts(rows_per_block(config)), 1, true};
  const std::size_t whole = std::min(room.limit, SlabPlan(room, options).whole_bytes());
  const std::size_t for_a_stream = (room.limit - whole) / room.streams;
  // A halo is uploaded twice, so it is not charged to the chunk. A wide one would leave no room.
  std::size_t halo_bytes = 0;
  for (const DeclaredArray& array : arrays)
    halo_bytes += array.is_resident ? 0 : 2 * array.halo * array.row_size * array.element_bytes;
  options.blocks_per_slab = SlabPlan::blocks_within(
      room, options, std::min<std::size_t>(for_a_stream, room.chunk * kib + 4 * halo_bytes));
  return {room, options};
}

void SlabLayout::require_covered(const Config& config, Index blocks) const {
  const Index rows = blocks * rows_per_block(config);
  for (const DeclaredArray& array : arrays) {
    if (!array.is_split() || rows + array.halo >= array.rows()) continue;
    throw InputError(fmt::format(
        "its grid has {} blocks along {}, which at a RowsPerBlock of {} reach {} of the {} rows of "
        "{}: check the Axis and the RowsPerBlock. If a grid-stride loop takes each block through "
        "the whole array, give it a grid with a block for every row, and it goes round once",
        blocks, "XYZ"[axis_], rows_per_block(config), rows, array.rows(), array.name));
  }
}

std::string SlabLayout::hash() const {
  Hash all;
  all.add(fmt::format("{} {}", axis_, rows_per_block_.text()));
  for (const DeclaredArray& array : arrays) {
    all.add(fmt::format("{} {} {} {}", static_cast<int>(array.use), array.row_size, array.halo,
                        static_cast<int>(array.reduce)));
  }
  return all.hex();
}

}  // namespace tilewright
