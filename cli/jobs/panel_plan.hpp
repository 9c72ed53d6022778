#pragma once

#include <memory>

#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// A transpose for files. It reads a large panel of the input, because a disk is slow on short
/// runs. It then transposes the panel in narrow strips of columns, so that the disk can write the
/// first rows of the output while the later ones are still being made.
class PanelPlan final : public Plan {
 public:
  /// Null if the matrix is too small to gain, or if the limit leaves no room for long runs.
  static std::unique_ptr<Plan> make(const Budget& budget);

  /// The panel's width must be a multiple of `strip_cols`, or that of the matrix.
  PanelPlan(const Matrix& panel, Index strip_cols, const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override;
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Matrix whole_;
  Matrix panel_;
  Matrix strip_;
  int panel_slots_;  ///< With two, one panel is read while the other is transposed.
};

}  // namespace tilewright
