#pragma once

#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// Each tile is uploaded, transposed and downloaded, on the streams in round-robin order. Each
/// stream has an input buffer and an output buffer.
class TransposePlan final : public Plan {
 public:
  static constexpr int slots_per_stream = 2;

  /// With tiles of up to chunk² elements.
  explicit TransposePlan(const Budget& budget);
  TransposePlan(const Matrix& tile, const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override;
  bool launches_are_brief() const override;
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Matrix in_;
  Matrix tile_;
};

/// A square matrix in place: a tile and its mirror image are both uploaded before either is
/// downloaded over the other.
class InplaceTransposePlan final : public Plan {
 public:
  static constexpr int slots_per_stream = 4;

  explicit InplaceTransposePlan(const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override;
  bool launches_are_brief() const override { return true; }
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Index side_;
  Index tile_;
};

}  // namespace tilewright
