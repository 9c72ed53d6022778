#pragma once

#include "runtime/core/operation.hpp"
#include "runtime/streaming/slab_plan.hpp"
#include "user/t1/signature.hpp"
#include "user/t1/t1_file.hpp"

namespace tilewright {

inline constexpr Index reach_of_an_int = Index{1} << 31;

/// A `Vector` of a T1 file, with how the grid touches it.
struct DeclaredArray {
  std::string name;
  Use use = Use::update;
  Index row_size = 0;  ///< In elements. It is 0 unless the array is split.
  Index halo = 0;      ///< In rows.
  Reduce reduce = Reduce::none;
  /// What the elements of a split output hold if the kernel leaves them unwritten.
  unsigned char blank = 0;
  bool may_be_omitted = false;  ///< The kernel may read it from constant memory alone.

  // These are 0 or false until the caller's arrays are known, unless the file gives them.
  Index elements = 0;
  Index element_bytes = 0;
  bool is_resident = false;

  bool is_split() const { return row_size > 0; }
  /// Whether it is split, and has elements that an `int` cannot index.
  bool is_long() const { return is_split() && elements > reach_of_an_int; }
  Index rows() const { return divide_up(elements, row_size); }
  bool operator==(const DeclaredArray&) const = default;
};

/// How a user's kernel is cut into slabs: its `SplitGrid`, and each array's `Split` or `Reduce`.
/// Every fault is an InputError.
class SlabLayout {
 public:
  static bool is_declared_by(const T1File& file) { return file.kernel()["SplitGrid"].present(); }
  SlabLayout(const T1File& file, const Shape& size);

  int axis() const { return axis_; }
  Index rows_per_block(const Config& config) const;
  /// The position of each array among the kernel's parameters. It also learns from their types: an
  /// array that the kernel takes as const is only read.
  std::vector<std::size_t> bind(const Signature& signature);

  /// Adds `streams`, `chunk` and `pin` to the kernel's own space, and the condition that the slots
  /// fit the problem's limit.
  void extend(Space& space, const Problem& problem) const;
  /// A stored configuration's `chunk` and `pin`, brought into proportion for another problem.
  Config rescale(Config config, const Problem& wanted, const Problem& stored) const;

  /// Each array as a matrix of bytes with a row for each element, and no data. The last argument is
  /// the grid, with an empty row for each block.
  Arguments arguments(Index blocks) const;
  std::vector<SlabCut> cuts(Index rows_per_block) const;
  /// For a grid of that many blocks along the axis. If nothing fits, the plan exceeds the limit.
  SlabPlan plan(const Config& config, Index blocks, const std::optional<std::size_t>& limit) const;
  /// Refuses a grid whose blocks do not reach every row.
  void require_covered(const Config& config, Index blocks) const;

  std::string hash() const;

  std::vector<DeclaredArray> arrays;

 private:
  Budget budget(Index blocks, std::size_t limit, Index streams, Index chunk) const;
  Index largest_chunk(const Problem& problem) const;

  int axis_;
  std::vector<std::string> parameters_;  ///< The names of the kernel's own.
  python::Expression rows_per_block_;
};

}  // namespace tilewright
