#pragma once

#include <vector>

#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// Which rows of an argument a block of the grid touches.
struct SlabCut {
  Index rows_per_block = 0;  ///< 0 for a whole array, of which every block may touch any part.
  Index halo = 0;            ///< The further rows on each side that a block may read.
  bool has_bitmap = false;   ///< Its slot has room after the window, for a bit for each element.

  bool is_whole() const { return rows_per_block == 0; }
};

/// Consecutive blocks of the grid, or consecutive rows of an argument.
struct Range {
  Index first = 0;
  Index count = 0;

  Index end() const { return first + count; }
};

/// Cuts a grid into slabs of consecutive blocks. Each slab's window of every split argument is
/// uploaded, the kernel runs on the slab, and what it wrote is downloaded, on the streams in
/// round-robin order. A whole argument has one slot, and moves only before the first slab and after
/// the last.
///
/// The last argument has one row for each block, and so says how long the grid is.
class SlabPlan final : public Plan {
 public:
  struct Options {
    std::vector<SlabCut> cuts;  ///< One for each argument.
    Index blocks_per_slab;
    /// For a user's kernel. Its launches share its global variables and its whole arguments, so
    /// they run in order. And each window starts as far past a 256-byte boundary as it would in a
    /// resident array, because the kernel's vector accesses may rely on that.
    bool as_if_resident = false;
    std::string_view slab_name = "slabs";  ///< These two are for `describe`.
    std::string_view block_name = "blocks";
  };

  SlabPlan(const Budget& budget, Options options);

  /// The most blocks that a slab can have if its slots take at most `bytes`. It may be 0.
  static Index blocks_within(const Budget& budget, const Options& options, std::size_t bytes);
  /// The slots of the whole arguments.
  std::size_t whole_bytes() const;

  const SlabCut& cut(int index) const { return options_.cuts[index]; }
  Index blocks_per_slab() const { return options_.blocks_per_slab; }
  Range blocks() const { return blocks_; }
  Index slabs() const { return divide_up(blocks_.count, step_); }
  /// The rows of an argument that these blocks may touch.
  Range window(int index, const Range& blocks) const;

  /// Restricts `walk` to part of the grid, in slabs of at most `step` blocks. The rows of the last
  /// argument in `held` say which blocks. The other arguments need hold only their windows for
  /// those blocks, starting at their `first_row`.
  void restrict_to(const Arguments& held, Index step);
  /// The plan for one of `parts` even shares of the slabs.
  SlabPlan share(int part, int parts) const;

  std::vector<std::size_t> slot_bytes() const override;
  Traffic traffic(bool reads_output) const override;
  Arguments tile_shapes() const override;
  double work_in(const Arguments& arguments) const override;
  bool launches_are_ordered() const override { return options_.as_if_resident; }
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  int count() const { return budget().arguments.size(); }
  Index largest_window(int index) const;
  std::size_t slot_of(int index) const;
  Tile tile(int index, const Range& slab, int stream) const;

  Options options_;
  Arguments held_;
  Range blocks_;
  Index step_;
};

}  // namespace tilewright
