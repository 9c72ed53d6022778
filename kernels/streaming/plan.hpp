// A plan is arithmetic: it says how host data passes through a few slots of device memory, and
// touches no device. So it can be printed, and tested for any shape and limit.
#pragma once

#include <cstddef>
#include <vector>

#include "kernels/matrix.hpp"

namespace tilewright {

inline constexpr int no_slot = -1;

/// A matrix at the start of a slot.
struct Tile {
  int slot = no_slot;
  Index rows = 0;
  Index cols = 0;
  Index stride = cols;
};

/// A copy between a tile and the part of an operand that starts at (row, col).
struct Transfer {
  int stream;
  Matrix Operands::*operand;
  Index row;
  Index col;
  Tile tile;
};

/// One run of the variant, which reads `a` and `b` and writes `c`.
struct Compute {
  int stream;
  Tile a;
  Tile b;
  Tile c;
  bool accumulate = false;  ///< Add to `c` as it stands, whatever the call's beta.
};

/// Takes a plan's steps, in an order that is right when they are run one after another.
class StepSink {
 public:
  virtual ~StepSink() = default;
  virtual void upload(const Transfer& step) = 0;
  virtual void compute(const Compute& step) = 0;
  virtual void download(const Transfer& step) = 0;
};

class Plan {
 public:
  virtual ~Plan() = default;

  /// No more than the problem can keep busy.
  virtual int streams() const = 0;
  /// Each from `slot_size`.
  virtual std::vector<std::size_t> slot_bytes() const = 0;
  /// Up and down together, for a call that does not read its output.
  virtual double link_bytes() const = 0;
  /// Makes each step as it is needed: there may be millions.
  virtual void walk(StepSink& sink, bool reads_output) const = 0;

  std::size_t peak_bytes() const {
    std::size_t total = 0;
    for (const std::size_t bytes : slot_bytes()) total += bytes;
    return total;
  }
};

/// Rounded up, so that slots laid end to end are all aligned as `cudaMalloc` would have them.
constexpr std::size_t slot_size(Index elements, int element_bytes) {
  return round_up(elements * element_bytes, 256);
}

/// What a plan is made from.
struct Budget {
  int element_bytes;
  std::size_t limit;
  int streams;
  Index chunk;  ///< The side of a streamed tile, or the depth of a panel.
};

}  // namespace tilewright
