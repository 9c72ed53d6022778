#include "cli/jobs/shard.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/streaming/slab_plan.hpp"

namespace tilewright {
namespace {

constexpr int nobody = -1;

/// Passes each step on to the rank that owns its block of the output. An input tile belongs to no
/// block, so it is held back until a step needs its slot.
class Distributor final : public StepSink {
 public:
  /// A sink for each rank. Null for one whose steps are of no interest.
  Distributor(const Plan& plan, std::vector<StepSink*> sinks)
      : output_(plan.budget().arguments.output_index()),
        block_(plan.tile_shapes().output()),
        count_(plan.output_blocks()),
        sinks_(std::move(sinks)),
        blocks_(sinks_.size()) {}

  Index blocks_of(int rank) const { return blocks_[rank]; }

  void upload(const Tile& tile, int stream) override {
    if (tile.argument != output_) {
      held_[tile.slot] = {tile, stream};
    } else if (StepSink* const sink = sink_for(tile)) {
      sink->upload(tile, stream);
    }
  }

  void compute(const Compute& step, int stream) override {
    if (StepSink* const sink = sink_for(*std::ranges::find(step.tiles, output_, &Tile::argument))) {
      for (const Tile& tile : step.tiles) deliver(tile.slot, *sink);
      sink->compute(step, stream);
    }
  }

  void download(const Tile& tile, int stream) override {
    if (StepSink* const sink = sink_for(tile)) {
      deliver(tile.slot, *sink);  // A copy writes the slot that it has read.
      sink->download(tile, stream);
    }
  }

 private:
  struct Held {
    Tile tile;
    int stream = 0;
    int delivered_to = nobody;
  };

  /// A plan finishes each block before it starts the next.
  StepSink* sink_for(const Tile& part) {
    const std::pair place(part.row / block_.rows, part.col / block_.cols);
    if (std::exchange(place_, place) != place) {
      owner_ = static_cast<int>(begun_++ * std::ssize(sinks_) / count_);
      ++blocks_.at(owner_);
    }
    return sinks_[owner_];
  }

  void deliver(int slot, StepSink& sink) {
    const auto found = held_.find(slot);
    if (found != held_.end() && std::exchange(found->second.delivered_to, owner_) != owner_)
      sink.upload(found->second.tile, found->second.stream);
  }

  int output_;  ///< The output's position among the arguments.
  Matrix block_;
  Index count_;
  std::vector<StepSink*> sinks_;
  std::vector<Index> blocks_;  ///< By rank.
  std::map<int, Held> held_;   ///< By slot.
  std::pair<Index, Index> place_{-1, -1};
  Index begun_ = 0;
  int owner_ = nobody;
};

struct ByteCount final : StepSink {
  ByteCount(const Plan& plan, const StoredBytes& sizes)
      : arguments(&plan.budget().arguments), stored(&sizes) {}

  void upload(const Tile& tile, int /*stream*/) override { read += bytes(tile); }
  void compute(const Compute& /*step*/, int /*stream*/) override {}
  void download(const Tile& tile, int /*stream*/) override { written += bytes(tile); }
  Index bytes(const Tile& tile) const {
    const auto own = stored->find(tile.argument);
    return tile.rows * tile.cols *
           (own != stored->end() ? own->second : (*arguments)[tile.argument].type.bytes);
  }

  const Arguments* arguments;
  const StoredBytes* stored;
  double read = 0;
  double written = 0;
};

}  // namespace

void PlanShard::walk(StepSink& sink, bool reads_output) const {
  if (shard_.ranks == 1) return whole_.walk(sink, reads_output);
  if (const auto* const slabs = dynamic_cast<const SlabPlan*>(&whole_))
    return slabs->share(shard_.rank, shard_.ranks).walk(sink, reads_output);
  std::vector<StepSink*> sinks(shard_.ranks);
  sinks[shard_.rank] = &sink;
  Distributor distributor(whole_, std::move(sinks));
  whole_.walk(distributor, reads_output);
}

std::vector<ShardSize> shard_sizes_of(const Plan& plan, int ranks, bool reads_output,
                                      const StoredBytes& stored) {
  if (const auto* const slabs = dynamic_cast<const SlabPlan*>(&plan)) {
    std::vector<ShardSize> sizes;
    for (int rank = 0; rank < ranks; ++rank) {
      const SlabPlan own = slabs->share(rank, ranks);
      const Traffic traffic = own.traffic(reads_output);
      sizes.push_back({own.slabs(), traffic.bytes_up, traffic.bytes_down});
    }
    return sizes;
  }
  // A walk may have millions of steps, and the plan knows their sum.
  if (ranks == 1 && stored.empty()) {
    const Traffic all = plan.traffic(reads_output);
    return {{plan.output_blocks(), all.bytes_up, all.bytes_down}};
  }
  std::vector<ByteCount> counts(ranks, ByteCount(plan, stored));
  std::vector<StepSink*> sinks(ranks);
  for (int rank = 0; rank < ranks; ++rank) sinks[rank] = &counts[rank];
  Distributor distributor(plan, std::move(sinks));
  plan.walk(distributor, reads_output);

  std::vector<ShardSize> shard_sizes(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    shard_sizes[rank] = {distributor.blocks_of(rank), counts[rank].read, counts[rank].written};
  return shard_sizes;
}

}  // namespace tilewright
