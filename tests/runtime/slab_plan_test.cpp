// Plans of slabs for random arrays, cuts and limits, carried out on labels in place of data.
#include "runtime/streaming/slab_plan.hpp"

#include <random>

#include "support/support.hpp"

namespace tilewright::test {
namespace {

/// Keeps what each slot holds, and counts how often each block runs and each row comes back.
class Bookkeeper final : public StepSink {
 public:
  explicit Bookkeeper(const SlabPlan& plan)
      : plan_(&plan), arguments_(plan.budget().arguments), slots_(plan.slot_bytes()) {
    for (const ArrayArgument& argument : arguments_) returned.emplace_back(argument.rows);
  }

  void upload(const Tile& tile, int /*stream*/) override {
    held_[tile.slot] = {tile.row, tile.rows};
    bytes_up += static_cast<double>(tile.rows * tile.cols);
  }
  void compute(const Compute& step, int /*stream*/) override {
    const Tile& grid = step.tiles[step.tiles.size() - 1];
    for (Index block = grid.row; block < grid.row + grid.rows; ++block) {
      ++returned.back()[block];
      for (const Tile& tile : step.tiles) expect_at_hand(tile, block);
    }
  }
  void download(const Tile& tile, int /*stream*/) override {
    for (Index row = tile.row; row < tile.row + tile.rows; ++row) ++returned[tile.argument][row];
    bytes_down += static_cast<double>(tile.rows * tile.cols);
  }

  std::vector<std::vector<int>> returned;  ///< By argument and row. The last counts the launches.
  double bytes_up = 0;
  double bytes_down = 0;

 private:
  void expect_at_hand(const Tile& tile, Index block) {
    const auto [per_block, halo, has_bitmap] = plan_->cut(tile.argument);
    const Index rows = arguments_[tile.argument].rows;
    const Index first = per_block == 0 ? 0 : std::max<Index>(0, block * per_block - halo);
    const Index end = per_block == 0 ? rows : std::min(rows, (block + 1) * per_block + halo);
    if (first >= end) return;
    ASSERT_TRUE(tile.row <= first && end <= tile.row + tile.rows);
    ASSERT_LE(static_cast<std::size_t>(tile.offset + tile.rows * tile.cols), slots_.at(tile.slot));
    ASSERT_EQ(tile.offset, tile.row * tile.cols % 256);
    ASSERT_TRUE(tile.use == Use::write || held_[tile.slot] == std::pair(tile.row, tile.rows));
  }

  const SlabPlan* plan_;
  Arguments arguments_;
  std::vector<std::size_t> slots_;
  std::map<int, std::pair<Index, Index>> held_;
};

SlabPlan random_plan(std::mt19937& random) {
  const auto up_to = [&](Index most) {
    return std::uniform_int_distribution<Index>(1, most)(random);
  };
  const Index blocks = up_to(200);
  Budget budget = {{}, 0, static_cast<int>(up_to(5)), 0};
  SlabPlan::Options options = {{}, 1, true};
  for (Index arrays = up_to(9); arrays > 0; --arrays) {
    const auto use = static_cast<Use>(up_to(3) - 1);
    const Index per_block = up_to(7) - 1;
    const Index halo = use == Use::read && per_block > 0 ? up_to(20) - 1 : 0;
    // The last block may be partial, and an array may end before the grid does.
    const Index rows =
        std::max<Index>(1, per_block == 0 ? up_to(50) : blocks * per_block + halo + 1 - up_to(15));
    budget.arguments.push_back({dense(rows, up_to(12)), opaque_type(1),
                                per_block == 0 && use == Use::write ? Use::update : use});
    options.cuts.push_back({per_block, halo});
  }
  budget.in_reach.at(budget.arguments.size()) = true;
  budget.arguments.push_back({dense(blocks, 0), opaque_type(1)});
  options.cuts.push_back({1});

  const std::size_t room = up_to(20000);
  options.blocks_per_slab = SlabPlan::blocks_within(budget, options, room);
  SlabPlan plan(budget, options);
  if (options.blocks_per_slab > 0) {
    EXPECT_LE(plan.peak_bytes(), plan.whole_bytes() + budget.streams * room);
  }
  return plan;
}

TEST(SlabPlan, EveryBlockRunsOnceWithItsRowsAtHandAndEveryOutputRowComesBackOnce) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const SlabPlan plan = random_plan(random);
    Bookkeeper books(plan);
    plan.walk(books, false);
    const Arguments& arguments = plan.budget().arguments;
    for (int i = 0; i < arguments.size(); ++i) {
      const int times = arguments[i].is_written() || i == arguments.size() - 1 ? 1 : 0;
      ASSERT_EQ(books.returned[i], std::vector<int>(arguments[i].rows, times)) << trial << ' ' << i;
    }
    ASSERT_EQ(plan.traffic(false).bytes_up, books.bytes_up) << trial;
    ASSERT_EQ(plan.traffic(false).bytes_down, books.bytes_down) << trial;
  }
}

TEST(SlabPlan, TheSharesOfAnyNumberOfRanksRunEachBlockOnce) {
  std::mt19937 random(2);
  for (int ranks = 1; ranks < 60; ++ranks) {
    const SlabPlan plan = random_plan(random);
    Bookkeeper books(plan);
    EXPECT_GT(plan.share(0, ranks).slabs(), 0);
    for (int rank = 0; rank < ranks; ++rank) {
      plan.share(rank, ranks).walk(books, false);
      EXPECT_LE(plan.share(rank, ranks).slabs(), divide_up(plan.slabs(), ranks));
    }
    ASSERT_EQ(books.returned.back(), std::vector<int>(plan.blocks().count, 1)) << ranks;
  }
}

}  // namespace
}  // namespace tilewright::test
