// The model that chooses the tile and the split of k for Hopper's persistent kernels.
#include "kernels/gemm/detail/hopper/waves.hpp"

#include <utility>

#include "io/quantities.hpp"
#include "kernels/gemm/variants.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

constexpr WaveShape square_tiles = {128, 128, 1, false};

GemmParams shapes(Index m, Index n, Index k) { return {dense(m, k), dense(k, n), dense(m, n)}; }

Index slices(const GemmParams& x, const WavePlan& plan) {
  return plan.slice_depth == 0 ? 1 : divide_up(x.a.cols, plan.slice_depth);
}

TEST(Waves, SplitKOnlyWhereTheLastWaveLeavesMostOfTheGpuIdleForLong) {
  const auto of = [](const GemmParams& x) { return slices(x, plan_waves(square_tiles, x, 132)); };
  EXPECT_GE(4 * of(shapes(256, 256, 1 << 20)), 128) << "blocks, from four tiles";
  EXPECT_EQ(of(shapes(256, 256, 64)), 1);
  EXPECT_EQ(of(shapes(256, 256, 0)), 1);
  EXPECT_EQ(of(shapes(0, 256, 256)), 1);
  EXPECT_EQ(of(shapes(128 * 12, 128 * 22, 8192)), 1) << "two full waves";
  EXPECT_GT(of(shapes(128 * 12, 128 * 23, 8192)), 1) << "and 12 more tiles";
}

TEST(Waves, NeverPlanMoreBlocksThanFitAtOnceNorMoreScratchThanThereIs) {
  for (const int processors : {2, 15, 114, 132}) {
    for (const WaveShape& shape : {square_tiles, WaveShape{64, 192, 2, false}}) {
      for (Index m = 50; m < 9000; m += m / 3) {
        for (const Index room : {Index{0}, Index{mib}, Index{gib}}) {
          const GemmParams x = shapes(m, 700, 30'001);
          const WavePlan plan = plan_waves(shape, x, processors, room);
          const Index clusters = processors / 2 * 2 / shape.cluster;
          const Index blocks = tile_count(x.c, shape.cluster * shape.rows, shape.cols) % clusters *
                               slices(x, plan) * shape.cluster;
          ASSERT_LE(blocks, processors);
          ASSERT_LE(plan.scratch_bytes, room);
          ASSERT_EQ(plan.slice_depth % 64, 0);
          ASSERT_GE(plan.scratch_bytes,
                    plan.slice_depth == 0 ? 0 : blocks * shape.rows * shape.cols * 4);
        }
      }
    }
  }
}

TEST(Waves, ScheduleAllOfKForEachTileOnceWithItsSlicesOnNeighbouringClustersOfTheLastWave) {
  for (const WaveShape& shape : {square_tiles, WaveShape{192, 64, 2, false}}) {
    for (Index m = 50; m < 9000; m += m / 3) {
      GemmParams x = shapes(m, 700, 30'001);
      x.slice_depth = plan_waves(shape, x, 132).slice_depth;
      const Schedule schedule = schedule_of(shape, x, 132);
      const Index across = divide_up(700, shape.cols);
      const Index clusters = 132 / shape.cluster;
      std::vector<Index> reached(tile_count(x.c, shape.cluster * shape.rows, shape.cols));
      for (unsigned number = 0; number < schedule.tasks; ++number) {
        const Task task = schedule[number];
        ASSERT_LT(task.col, across);
        ASSERT_EQ(std::exchange(reached.at(task.row * across + task.col), task.end_k),
                  task.first_k);
        ASSERT_LT(task.first_k, task.end_k);
        if (task.slice == 0) continue;
        const Task before = schedule[number - 1];
        ASSERT_TRUE(before.row == task.row && before.col == task.col);
        ASSERT_EQ((number - 1) / clusters, (schedule.tasks - 1) / clusters);
      }
      EXPECT_THAT(reached, testing::Each(30'001)) << m;
    }
  }
}

TEST(Waves, ChooseTheWidestTileForALargeCAndASmallOneThatFillsTheGpuForASmallC) {
  const auto area = [](Index side) {
    const Config config = wgmma_variant().refit({"wgmma"}, shapes(side, side, side), server_sm90());
    return config["tile_m"] * config["tile_n"];
  };
  EXPECT_EQ(area(8192), 128 * 256);
  EXPECT_EQ(area(1024), 128 * 64);
}

}  // namespace
}  // namespace tilewright::test
