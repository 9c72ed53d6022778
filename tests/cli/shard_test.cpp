#include "cli/jobs/shard.hpp"

#include <fmt/format.h>

#include <map>
#include <regex>

#include "cli/jobs/copy_plan.hpp"
#include "io/files.hpp"
#include "io/quantities.hpp"
#include "kernels/gemm/detail/plan.hpp"
#include "kernels/map/detail/plan.hpp"
#include "kernels/transpose/detail/plan.hpp"
#include "support/npy_files.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

/// Writes down, for each tile of the output, all that went into it.
struct Provenance final : StepSink {
  static std::string name(const Tile& tile) {
    return fmt::format("{}({},{},{},{})", tile.argument, tile.row, tile.col, tile.rows, tile.cols);
  }

  void upload(const Tile& tile, int /*stream*/) override {
    slots[tile.slot] = name(tile);
    read += tile.rows * tile.cols;
  }
  void compute(const Compute& step, int /*stream*/) override {
    const Tile& out =
        *std::ranges::find_if(step.tiles, [](const Tile& tile) { return tile.use != Use::read; });
    for (int slot = out.slot; slot < out.slot + out.slot_count; ++slot) {
      if (out.use == Use::write) slots[slot].clear();
      for (const Tile& tile : step.tiles) slots[slot] += &tile == &out ? "" : slots[tile.slot];
    }
  }
  void download(const Tile& tile, int /*stream*/) override {
    written.push_back(name(tile) + " from " + slots[tile.slot]);
  }

  std::map<int, std::string> slots;
  std::vector<std::string> written;
  double read = 0;
};

void expect_shards_to_make_the_whole(const Plan& plan) {
  const bool reads_output = plan.budget().arguments.reads_output();
  Provenance whole;

  plan.walk(whole, reads_output);
  for (const int ranks : {1, 2, 3, 7, 500}) {
    SCOPED_TRACE(fmt::format("{}, on {} ranks", plan.describe(), ranks));
    const std::vector<ShardSize> shards = shard_sizes_of(plan, ranks, reads_output);
    std::vector<std::string> written;
    for (int rank = 0; rank < ranks; ++rank) {
      Provenance own;

      PlanShard(plan, {rank, ranks}).walk(own, reads_output);
      written.insert(written.end(), own.written.begin(), own.written.end());
      EXPECT_EQ(shards[rank].read_bytes, own.read * plan.budget().arguments[0].type.bytes);
      EXPECT_LE(std::abs(shards[rank].blocks - shards[0].blocks), 1);
    }
    EXPECT_EQ(written, whole.written);
  }
}

TEST(Shards, TogetherWriteEachTileOnceAndFromTheSameInputs) {
  const ElementType& f32 = element_type("f32");
  const auto in_and_out = [](const Matrix& in, const Matrix& out, const ElementType& type) {
    return Arguments{{in, type}, {out, type, Use::write}};
  };
  expect_shards_to_make_the_whole(
      TransposePlan({in_and_out(dense(201, 333), dense(333, 201), f32), mib, 2, 64}));
  expect_shards_to_make_the_whole(
      CopyPlan(8 * kib, {in_and_out(dense(7, 5000), dense(7, 5000), f32), 64 * kib, 2, 16}));
  expect_shards_to_make_the_whole(
      map_plan({in_and_out(dense(9999, 12), dense(9999, 4), opaque_type(1)), mib, 2, 16}));
  for (const double beta : {0, 1}) {
    const Budget budget = {
        gemm_arguments({dense(301, 70), dense(70, 410), dense(301, 410), 1, beta}, f32), 64 * kib,
        2, 16};
    expect_shards_to_make_the_whole(ResidentOutputPlan(budget));
    for (const int kept : {gemm_a, gemm_b})
      expect_shards_to_make_the_whole(ResidentInputPlan(kept, budget));
  }
}

/// It takes no room on the disk.
void save_hollow(const std::string& name, Index side) {
  save_npy(name, npy_dictionary("'<f4'", fmt::format("({0}, {0})", side)), "");
  const std::filesystem::path path = scratch() / name;
  std::filesystem::resize_file(path, std::filesystem::file_size(path) + 4 * side * side);
}

TEST(Shards, TheManualsTableOfTrafficIsWhatADryRunGives) {
  save_hollow("a.npy", 262144);
  const std::string page = read_file(TILEWRIGHT_SOURCE_DIR "/docs/mpi.md");
  const std::regex row(
      R"(\| `((?:transpose|gemm) [^`]*)` \| (\d+) \| (\d+) \| ([^|]+) \| ([^|]+) \|)");
  int rows = 0;
  for (std::sregex_iterator cells(page.begin(), page.end(), row), end; cells != end;
       ++cells, ++rows) {
    const Finished run = shell(fmt::format("tilewright {} --device cpu --dry-run --ranks {}",
                                           cells->str(1), cells->str(2)));
    EXPECT_THAT(run.out, HasSubstr(fmt::format("for {} blocks", cells->str(3)))) << run.err;
    EXPECT_THAT(run.out,
                HasSubstr(fmt::format("reads {} and writes {}", cells->str(4), cells->str(5))));
  }
  EXPECT_GE(rows, 6);
}

TEST(Shards, AreOnlyPlannedByOneProcess) {
  save_hollow("a.npy", 100);
  expect_refused("tilewright transpose a.npy b.npy --ranks 2", "mpirun or srun");
  expect_refused("tilewright transpose a.npy b.npy --ranks 0 --dry-run", "give 1 to");
  EXPECT_THAT(shell("tilewright gemm a.npy a.npy b.npy --ranks 2 --dry-run").out,
              HasSubstr("a lower --host-memory-limit makes more blocks"));
}

}  // namespace
}  // namespace tilewright::test
