#pragma once

#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// Each run of elements is uploaded, mapped and downloaded, on the streams in round-robin order. A
/// stream's chunk holds its input buffer and its output buffer.
class MapPlan final : public Plan {
 public:
  explicit MapPlan(const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override;
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Matrix in_;
  Matrix out_;
  Index run_;
};

}  // namespace tilewright
