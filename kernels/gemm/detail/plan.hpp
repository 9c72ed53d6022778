// Out-of-core GEMM keeps a block of one operand on the device, and streams thin panels of the other
// two past it. The panels cross PCIe again for each block, so the block gets all the memory that
// they leave. Panels go to the streams round-robin.
#pragma once

#include <functional>
#include <memory>

#include "kernels/gemm/detail/arguments.hpp"
#include "runtime/streaming/plan.hpp"

namespace tilewright {

struct GemmShape {
  Index m;
  Index n;
  Index k;

  static GemmShape of(const Arguments& arguments) {
    return {arguments[gemm_c].rows, arguments[gemm_c].cols, arguments[gemm_a].cols};
  }
  double multiply_adds() const {
    return static_cast<double>(m * n) * static_cast<double>(std::max<Index>(k, 1));
  }
};

/// Keeps a block of A, B or C resident, whichever moves the fewest bytes.
std::unique_ptr<Plan> make_gemm_plan(const Budget& budget);

class GemmPlan : public Plan {
 public:
  double work_in(const Arguments& arguments) const final {
    return GemmShape::of(arguments).multiply_adds();
  }

 protected:
  static constexpr Index least_side = 16;

  explicit GemmPlan(const Budget& budget) : Plan(budget), shape_(GemmShape::of(budget.arguments)) {}

  int element_size() const { return argument(gemm_c).type.bytes; }

  /// The chunk, or more where the panels' other side is so short that they would be tiny.
  Index panel_width(Index length, Index longest_side) const;
  /// Bisects for the largest block side up to `length` that fits the memory limit, or else returns
  /// the minimum. `cut` applies a candidate side to the plan.
  Index largest_side(Index length, const std::function<void(Index)>& cut) const;
  /// Evens out the blocks that `side` would give, because a thin last block is mostly traffic.
  static Index even_piece(Index length, Index side);

  /// Rows in a slot start on 16-byte boundaries, however odd the problem.
  Index padded(Index side) const { return round_up(side, element_size() == 2 ? 8 : 4); }
  std::size_t padded_slot(int index, Index rows, Index cols) const;
  Tile padded_tile(Tile tile) const;

  /// Adds a last slot for the variant's scratch, if it needs any.
  std::vector<std::size_t> with_scratch(std::vector<std::size_t> slots) const;
  int scratch_slot() const;

  /// The traffic when A is uploaded `a_times` and B `b_times`.
  Traffic traffic_of(Index a_times, Index b_times, bool reads_output) const;

  GemmShape shape_;

 private:
  std::size_t scratch_bytes() const;
};

/// Keeps a block of C resident. It is downloaded in strips, each while the last panel is added to
/// the next, and the following block reuses each strip as soon as it is free. A 16-bit block has
/// float accumulators beside it, so that it is rounded only once. For the same reason, a block in
/// split arithmetic may have the coarse parts of panel_total.cuh beside it.
class ResidentOutputPlan final : public GemmPlan {
 public:
  explicit ResidentOutputPlan(const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Traffic traffic(bool reads_output) const override;
  Arguments tile_shapes() const override;
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

  bool reduces() const override { return depth_ < shape_.k; }

 private:
  Index strip_rows() const;
  int strips() const;
  /// The type of the sums that are kept beside the block, or null if there are none.
  const ElementType* sum_type() const;
  void add_in_strips(StepSink& sink, const Compute& step, int stream, bool last) const;

  Index depth_;
  Index block_rows_ = 0;
  Index block_cols_ = 0;
};

/// Keeps whole rows of A, or whole columns of B, so each panel of C is finished by one launch. That
/// suits a short k.
class ResidentInputPlan final : public GemmPlan {
 public:
  ResidentInputPlan(int kept, const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Traffic traffic(bool reads_output) const override;
  Arguments tile_shapes() const override;
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  bool keeps_a() const { return kept_ == gemm_a; }
  int passing() const { return keeps_a() ? gemm_b : gemm_a; }
  /// The side of C that is cut into blocks, and the one that is cut into panels.
  Index kept_length() const { return keeps_a() ? shape_.m : shape_.n; }
  Index passing_length() const { return keeps_a() ? shape_.n : shape_.m; }

  int kept_;
  Index width_;
  Index block_ = 0;
};

}  // namespace tilewright
