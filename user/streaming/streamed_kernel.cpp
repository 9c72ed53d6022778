#include "user/streaming/streamed_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "user/streaming/strays.hpp"

namespace tilewright {
namespace {

/// Thrown to end a run as soon as a slab has recorded a fault.
struct Strayed : std::exception {};

/// Gives the window marks, all clear, in the room that its slot has after it.
void add_marks(Window& window, Stream& stream) {
  std::byte* const end = window.data + window.writable_bytes;
  const std::size_t padding = -reinterpret_cast<std::uintptr_t>(end) % sizeof(unsigned);
  window.mark_words = reinterpret_cast<unsigned*>(end + padding);
  stream.fill(window.mark_words, 0, window.marks().word_count() * sizeof(unsigned));
}

}  // namespace

StreamedKernel::StreamedKernel(SlabCode code, Loader loader, const Config& config,
                               const std::optional<std::size_t>& limit,
                               const PerArgument<Access>& access, Device& device)
    : code_(std::move(code)),
      loader_(std::move(loader)),
      device_(device),
      kernel_(loader_(code_)),
      plan_(code_.layout.plan(config, code_.blocks(), limit)),
      strays_(device.allocate(sizeof(Strays), Place::pinned)),
      pointers_(code_.positions.size()) {
  const bool pins = config.values.contains("pin") && config["pin"] == 1;
  streamer_.emplace(
      plan_, allocate_slots(), [this](const Arguments& tiles, Stream& on) { launch(tiles, on); },
      device, Streamer::Options{access, pins});
}

// All slots are one allocation, because the driver rounds each up to 2 MiB.
std::byte* StreamedKernel::allocate_slots() {
  Arena arena(device_, plan_.budget().limit);
  std::byte* const memory = plan_.peak_bytes() > 0 ? arena.allocate(plan_.peak_bytes()) : nullptr;
  arena_.emplace(std::move(arena));
  return memory;
}

LoadedKernel StreamedKernel::load_copy(const std::vector<std::string>& variables) const {
  LoadedKernel copy = loader_(code_);
  copy_variables(kernel_, copy, variables, device_);
  return copy;
}

Arguments StreamedKernel::begin(const SlabArguments& arguments, const Trial& trial) {
  if (!arena_) streamer_->move_slots_to(allocate_slots());
  Arguments arrays = arguments.arrays;
  for (int i = 0; i < std::ssize(pointers_); ++i) {
    if (arrays[i].use != Use::update) arrays[i].use = code_.layout.arrays[i].use;
  }
  trial_ = trial;
  plan_.restrict_to(arrays, trial.step);

  table_.grid_blocks = static_cast<std::uint32_t>(code_.blocks());
  table_.strays = std::construct_at(&strays());
  parameters_ = arguments.values;
  for (std::size_t i = 0; i < pointers_.size(); ++i)
    parameters_.at(code_.positions[i]) = &pointers_[i];
  parameters_.push_back(&table_);
  return arrays;
}

void StreamedKernel::run(const SlabArguments& arguments, const Trial& trial) {
  try {
    streamer_->run(begin(arguments, trial));
  } catch (const Strayed&) {
    // It is explained below, now that no kernel is writing its record any more.
  }
  std::optional<std::string> fault = explain_strays(strays(), code_, plan_, trial.step);
  if (!fault && trial.refuses_gaps) fault = explain_gaps(strays(), code_);
  if (fault)
    throw WrongDeclaration(fmt::format("{} cannot be streamed: {}", code_.source.name, *fault));
}

Timeline StreamedKernel::trace(const SlabArguments& arguments) {
  return streamer_->trace(begin(arguments, {&kernel_, plan_.blocks_per_slab()}));
}

bool StreamedKernel::had(Fault fault, int array) const {
  return strays().at(code_.windows.at(array))[fault].address != 0;
}

bool StreamedKernel::has_strayed() const {
  const auto is_set = [](Stray& stray) { return std::atomic_ref(stray.address).load() != 0; };
  const int kinds = trial_.refuses_gaps ? fault_count : read_unwritten;
  return std::any_of(
      strays().begin(), strays().begin() + 1 + std::ssize(code_.interface.windowed),
      [&](auto& faults) { return std::any_of(faults.begin(), faults.begin() + kinds, is_set); });
}

void StreamedKernel::launch(const Arguments& tiles, Stream& stream) {
  if (has_strayed()) throw Strayed();
  const ArrayArgument& grid = tiles[tiles.size() - 1];
  table_.first_block = static_cast<std::uint32_t>(grid.first_row);
  table_.blocks = static_cast<std::uint32_t>(grid.rows);

  for (int i = 0; i < std::ssize(pointers_); ++i) {
    const ArrayArgument& tile = tiles[i];
    const DeclaredArray& array = code_.layout.arrays[i];
    // A slot still holds an earlier slab, which must not show where the kernel writes nothing.
    const bool is_blank = tile.use == Use::write && !array.is_resident && tile.rows > 0;
    if (is_blank) stream.fill(tile.data, trial_.blank.value_or(array.blank), tile.bytes());
    pointers_[i] = reinterpret_cast<std::uintptr_t>(tile.data);
    if (code_.windows[i] == 0) continue;

    // The tagged pointer is as aligned as the array would be if all of it lay around this window.
    const std::uint64_t offset = tile.first_row * tile.cols;
    pointers_[i] = tagged_pointer(code_.windows[i]) + (pointers_[i] - offset) % 256;
    const auto bytes =
        static_cast<std::int64_t>(trial_.closes_long_arrays && array.is_long() ? 0 : tile.bytes());
    Window& window = table_.windows.at(code_.windows[i]);
    window = {pointers_[i] + offset, bytes, tile.is_written() ? bytes : 0,
              static_cast<std::byte*>(tile.data)};
    if (is_blank) add_marks(window, stream);
  }
  trial_.kernel->launch(stream, parameters_.data());
}

}  // namespace tilewright
