#pragma once

#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// Copies its first argument to its second, in bands of rows. Each stream has one slot.
class CopyPlan final : public Plan {
 public:
  /// A band has as many rows as fit in `band_bytes`. A row that is longer than that is cut.
  CopyPlan(std::size_t band_bytes, const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override { return with_shapes({band_, band_}); }
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Matrix whole_;
  Matrix band_;
};

}  // namespace tilewright
