#include "cli/jobs/panel_plan.hpp"

#include <fmt/format.h>

#include "cli/jobs/jobs.hpp"
#include "io/draft_file.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

Budget budget_for(Index rows, Index cols, std::size_t limit, int bytes = 4) {
  const ElementType type = opaque_type(bytes);
  return {{{dense(rows, cols), type}, {dense(cols, rows), type, Use::write}}, limit, 2, 0};
}

/// The shortest contiguous read or write in a plan's first tiles, and the largest write.
struct Runs final : StepSink {
  explicit Runs(const Plan& plan) : arguments(plan.budget().arguments) { plan.walk(*this, false); }

  void upload(const Tile& tile, int /*stream*/) override { note(tile); }
  void compute(const Compute& /*step*/, int /*stream*/) override {}
  void download(const Tile& tile, int /*stream*/) override {
    note(tile);
    largest_write = std::max<std::size_t>(largest_write, tile.rows * tile.cols * bytes());
  }
  void note(const Tile& tile) {
    if (tile.row > 0 || tile.col > 0) return;
    const bool joined = tile.cols == arguments[tile.argument].cols;
    shortest = std::min<std::size_t>(shortest, (joined ? tile.rows : 1) * tile.cols * bytes());
  }
  Index bytes() const { return arguments[0].type.bytes; }

  const Arguments& arguments;
  std::size_t shortest = gib;
  std::size_t largest_write = 0;
};

TEST(PanelPlan, ReadsInLongRunsAndWritesInSmallStrips) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>{23170, 23170},
                                   {200'000'000, 3},
                                   {3, 200'000'000},
                                   {1'000'000, 500},
                                   {500, 1'000'000},
                                   {100'000, 100'000}}) {
    for (const int bytes : {4, 12}) {
      SCOPED_TRACE(fmt::format("{}x{} of {} bytes", rows, cols, bytes));
      const std::unique_ptr<Plan> plan = PanelPlan::make(budget_for(rows, cols, 4 * gib, bytes));
      ASSERT_NE(plan, nullptr);
      EXPECT_LE(plan->peak_bytes(), 4 * gib);
      EXPECT_GE(Runs(*plan).shortest, 32 * kib);
      EXPECT_LE(Runs(*plan).largest_write, 32 * mib);
    }
  }
}

TEST(PanelPlan, IsNotForSmallMatricesOrLowLimits) {
  EXPECT_EQ(PanelPlan::make(budget_for(3000, 2000, gib)), nullptr);
  EXPECT_EQ(PanelPlan::make(budget_for(23170, 23170, 256 * mib)), nullptr);
}

TEST(PanelPlan, TheShardsOfRaggedPanelsMakeTheTranspose) {
  const HostMatrix matrix(211, 307, 4, 0);
  save_npy("in.npy", "'<f4'", matrix);
  const NpyFile input(scratch() / "in.npy");
  const Budget budget = budget_for(211, 307, mib);
  for (const int ranks : {1, 3}) {
    for (const Matrix& panel : {dense(211, 307), dense(100, 120)}) {
      DraftFile output(scratch() / "out", input.header.data_bytes());
      const Pass pass = {"transpose",
                         std::make_unique<PanelPlan>(panel, 40, budget),
                         {matrix_in(input, dense(211, 307), 4)},
                         {&output.file(), "out", 0, 307, 211, 4},
                         [](const Arguments& tiles) {
                           for (Index row = 0; row < tiles[0].rows; ++row) {
                             for (Index col = 0; col < tiles[0].cols; ++col) {
                               static_cast<int*>(tiles[1].data)[offset_of(tiles[1], col, row)] =
                                   static_cast<int*>(tiles[0].data)[offset_of(tiles[0], row, col)];
                             }
                           }
                         }};
      std::vector<std::byte> slots(pass.plan->peak_bytes());
      for (int rank = 0; rank < ranks; ++rank)
        pass.run({rank, ranks}, slots.data(), Writeback::eager, [](std::size_t) {});
      output.publish();
      EXPECT_TRUE(read_file(scratch() / "out") == bytes_of(transpose_of(matrix)));
    }
  }
}

class LargeFiles : public EachDevice {};
TILEWRIGHT_ON_EACH_DEVICE(LargeFiles);

TEST_P(LargeFiles, AreTransposedInOnePassOfPanels) {
  const HostMatrix matrix(2203, 2001, 16, 0);
  save_npy("in.npy", "'<c16'", matrix);
  FileJob job({{GetParam()}, gib}, scratch() / "out.npy");
  plan_transpose(job, scratch() / "in.npy", false);
  ASSERT_EQ(job.passes().size(), 1U);
  EXPECT_THAT(job.passes()[0].plan->describe(), HasSubstr("1 panel of 2203x2001"));
  job.run([](double) {});
  EXPECT_TRUE(load_npy("out.npy").data == bytes_of(transpose_of(matrix)));
}

}  // namespace
}  // namespace tilewright::test
