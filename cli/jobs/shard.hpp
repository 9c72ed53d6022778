// Sharding divides a plan's output blocks among the ranks unchanged, so each block is computed by
// the same calls as in one process, and has the same bits. A rank gets consecutive blocks in the
// plan's order, so it can reuse whatever input the plan keeps resident.
#pragma once

#include <map>
#include <vector>

#include "runtime/streaming/plan.hpp"

namespace tilewright {

struct Shard {
  int rank = 0;
  int ranks = 1;
};

/// The steps of a plan that lead to one rank's blocks of the output.
class PlanShard final : public Plan {
 public:
  /// The whole plan must outlive it.
  PlanShard(const Plan& whole, Shard shard) : Plan(whole.budget()), whole_(whole), shard_(shard) {}

  std::vector<std::size_t> slot_bytes() const override { return whole_.slot_bytes(); }
  Arguments tile_shapes() const override { return whole_.tile_shapes(); }
  Index output_blocks() const override { return whole_.output_blocks(); }
  double work_in(const Arguments& arguments) const override { return whole_.work_in(arguments); }
  bool reduces() const override { return whole_.reduces(); }
  bool launches_are_ordered() const override { return whole_.launches_are_ordered(); }
  std::string describe() const override { return whole_.describe(); }
  void walk(StepSink& sink, bool reads_output) const override;

 private:
  const Plan& whole_;
  Shard shard_;
};

/// One rank's part of the work.
struct ShardSize {
  Index blocks = 0;
  double read_bytes = 0;
  double written_bytes = 0;

  double bytes() const { return read_bytes + written_bytes; }
};

/// By argument, the size of an element in its file, where that differs from its size in a slot.
using StoredBytes = std::map<int, Index>;

/// By rank, from one walk through the plan.
std::vector<ShardSize> shard_sizes_of(const Plan& plan, int ranks, bool reads_output,
                                      const StoredBytes& stored = {});

}  // namespace tilewright
