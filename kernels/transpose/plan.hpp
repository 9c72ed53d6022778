#pragma once

#include "kernels/streaming/plan.hpp"

namespace tilewright {

/// Tiles of chunk² elements go up, are turned and come down, and the streams take them in turn.
/// Each stream has a slot in and a slot out, so streams never wait for each other.
class TransposePlan final : public Plan {
 public:
  static constexpr int slots_per_stream = 2;

  TransposePlan(Index rows, Index cols, const Budget& budget);

  int streams() const override { return streams_; }
  std::vector<std::size_t> slot_bytes() const override;
  double link_bytes() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Matrix in_;
  int element_bytes_;
  Index tile_rows_;
  Index tile_cols_;
  int streams_;
};

/// A square matrix in place: a tile and its mirror image go up on one stream, and neither comes
/// down before both have left the host.
class InplaceTransposePlan final : public Plan {
 public:
  static constexpr int slots_per_stream = 4;

  InplaceTransposePlan(Index side, const Budget& budget);

  int streams() const override { return streams_; }
  std::vector<std::size_t> slot_bytes() const override;
  double link_bytes() const override;
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  Index side_;
  int element_bytes_;
  Index tile_;
  int streams_;
};

}  // namespace tilewright
