#pragma once

#include "kernels/streaming/plan.hpp"

namespace tilewright {

/// One block of C stays on the device while thin panels of A and B stream past it. A crosses the
/// link once for each column of blocks and B once for each row, so the block gets all the memory
/// that the panels leave. Streams take the panels in turn: one uploads while another multiplies.
class GemmPlan final : public Plan {
 public:
  GemmPlan(Index m, Index n, Index k, const Budget& budget);

  int streams() const override { return streams_; }
  std::vector<std::size_t> slot_bytes() const override;
  double link_bytes() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  void cut_blocks(Index side);

  Index m_;
  Index n_;
  Index k_;
  int element_bytes_;
  Index depth_;
  int streams_;
  Index block_rows_ = 0;
  Index block_cols_ = 0;
};

}  // namespace tilewright
