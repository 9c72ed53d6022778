#pragma once

#include "kernels/permute/detail/box.hpp"
#include "runtime/streaming/plan.hpp"

namespace tilewright {

/// Each box of the tensor is uploaded, permuted and downloaded, on the streams in round-robin
/// order. A box has long rows both in the input and in the output, because copies are slow on short
/// ones. Each stream has an input buffer and an output buffer.
class PermutePlan final : public Plan {
 public:
  static constexpr int slots_per_stream = 2;

  /// With boxes of up to chunk² elements.
  explicit PermutePlan(const Budget& budget);

  std::vector<std::size_t> slot_bytes() const override;
  Arguments tile_shapes() const override;
  Index output_blocks() const override;
  double work_in(const Arguments& arguments) const override;
  bool launches_are_brief() const override { return true; }
  std::string describe() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Tensor tile_;  ///< With the output's strides.
};

}  // namespace tilewright
