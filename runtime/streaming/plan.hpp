// A plan is arithmetic: it says how host data passes through a few slots of device memory, and
// touches no device. So it can be printed, and tested for any shape and limit.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "runtime/core/arguments.hpp"

namespace tilewright {

inline constexpr int no_slot = -1;

/// In place of an argument's position, for data that exists only in the slots.
inline constexpr int no_argument = -1;

/// A rectangular region of one argument, and its place in the slots.
struct Tile {
  int argument = no_argument;  ///< Its position in the call's list.
  Index row = 0;
  Index col = 0;
  Index rows = 0;
  Index cols = 0;
  int slot = no_slot;
  Use use = Use::read;  ///< By the kernel.
  Index stride = cols;
  Index offset = 0;    ///< Elements from the start of the slot.
  int slot_count = 1;  ///< It may run on into the next slots.
  /// The element type if it has `no_argument`. Any other tile has its argument's type.
  const ElementType* own_type = nullptr;
  /// Only for a tensor. `rows` is then 1, `cols` counts the box's elements, and `row` is the tile's
  /// index.
  Box box{};
};

/// One launch of the variant. Its tiles become the list of arguments that the operation binds.
struct Compute {
  FixedList<Tile, argument_capacity> tiles;
  int scratch_slot = no_slot;
};

/// Takes a plan's steps, in an order that is right when they are run one after another.
class StepSink {
 public:
  virtual ~StepSink() = default;
  virtual void upload(const Tile& tile, int stream) = 0;
  virtual void compute(const Compute& step, int stream) = 0;
  virtual void download(const Tile& tile, int stream) = 0;
};

/// What a plan is made from.
struct Budget {
  /// The call's shapes, types and storage orders. Data and strides are ignored.
  Arguments arguments;
  std::size_t limit;
  int streams;
  Index chunk;  ///< The size of a step, in the unit of the operation's `chunk_meaning`.
  /// The arguments that the variant accesses in place, because they are resident or zero-copy. They
  /// have empty slots and are never copied.
  PerArgument<bool> in_reach{};
  /// The scratch that the variant needs for such tiles, if any.
  std::function<std::size_t(const Arguments&)> scratch_bytes{};
  Math math = Math::strict;  ///< The dtype's arithmetic, which the arguments' types do not show.
};

struct Traffic {
  double bytes_up = 0;
  double bytes_down = 0;
  double least_bytes = 0;  ///< A lower bound on both together, for any plan within the limit.
  /// Whether downloads mostly interrupt the kernels, and overlap little.
  bool bursts_down = false;

  double bytes() const { return bytes_up + bytes_down; }
};

class Plan {
 public:
  virtual ~Plan() = default;

  const Budget& budget() const { return budget_; }
  /// The budget's stream count, reduced to what the problem can keep busy.
  int streams() const { return budget_.streams; }
  /// Multiples of 256, so that slots laid end to end are aligned as `cudaMalloc` would have them.
  virtual std::vector<std::size_t> slot_bytes() const = 0;
  std::size_t peak_bytes() const;

  /// `reads_output` is that of the call's Arguments. By default, each argument moves once.
  virtual Traffic traffic(bool reads_output) const;
  /// The call's arguments, cut down to the largest tiles.
  virtual Arguments tile_shapes() const = 0;
  /// How many tiles the output is cut into.
  virtual Index output_blocks() const;
  /// A measure that is proportional to the time that a variant takes on these arguments.
  virtual double work_in(const Arguments& arguments) const {
    return static_cast<double>(elements(arguments.output()));
  }
  /// Whether several steps add to one tile of an output.
  virtual bool reduces() const { return false; }
  /// Whether a launch on a GPU takes so little time beside its copies that two need never overlap.
  virtual bool launches_are_brief() const { return false; }
  /// Whether launches share state on the device, so that each must wait for the one before.
  virtual bool launches_are_ordered() const { return false; }
  /// In a few words, for people.
  virtual std::string describe() const = 0;

  /// Makes each step as it is needed: there may be millions.
  virtual void walk(StepSink& sink, bool reads_output) const = 0;

 protected:
  explicit Plan(Budget budget) : budget_(std::move(budget)) {}

  void keep_streams_for(Index tasks);
  const ArrayArgument& argument(int index) const { return budget_.arguments[index]; }
  /// The call's arguments, with these shapes in place of their own.
  Arguments with_shapes(std::initializer_list<Matrix> shapes) const;
  std::size_t slot_size(int index, Index elements) const;
  /// The bytes that cross PCIe for that many of an argument's elements.
  double moved(int index, double elements) const;

 private:
  Budget budget_;
};

}  // namespace tilewright
