#pragma once

#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// Each panel of right-hand sides is uploaded, solved and downloaded, on the streams in round-robin
/// order. A stream's chunk holds its buffers for B and X, and it has a third for any scratch.
class SolvePlan final : public Plan {
 public:
  explicit SolvePlan(const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override;
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Matrix whole_;
  Index width_;
};

}  // namespace tilewright
