// The arithmetic of permutations: merging, overlaps, tiles and plans.
#include <set>

#include "kernels/operations.hpp"
#include "kernels/permute/detail/bank_conflicts.hpp"
#include "kernels/permute/detail/tiling.hpp"
#include "kernels/permute_cases.hpp"
#include "runtime/core/tensor_overlap.hpp"
#include "runtime/executable.hpp"
#include "runtime/store/lookup.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

Problem completed(const std::string& text) {
  return permute_operation().complete(parse_problem(text), server_sm90());
}

TEST(PermuteProblems, KeepTheirAxesInTheirNames) {
  const std::string name = "permute/f32/96x75x96x80:2,0,3,1/pinned@256MiB:energy";
  EXPECT_EQ(to_string(completed(name)), name);
  EXPECT_EQ(to_string(completed("permute/u8/4x5x6/device")), "permute/u8/4x5x6:2,1,0/device");
  EXPECT_EQ(to_string(completed("permute/u8/9:-1,0,2,1/device")),
            "permute/u8/9x9x9x9:3,0,2,1/device");
  EXPECT_THAT(refusal([] {
                transpose_operation().complete(parse_problem("transpose/u8/4x5:1,0/device"), {});
              }),
              HasSubstr("takes no axes"));
}

TEST(PermuteProblems, AxesMayBeTypedAsPythonPrintsThem) {
  for (const char* text : {"2,0,-1", "(2, 0, -1)", "[2,0,-1]", " 2 0\t-1 ", "2,0,-1,"})
    EXPECT_THAT(parse_axes(text), testing::ElementsAre(2, 0, -1)) << text;
  for (const char* text : {"", "2,,0", "1.5,0", "x", "99999999999"})
    EXPECT_THAT(refusal([&] { parse_axes(text); }), HasSubstr("not a list of axes"));
}

TEST(PermuteProblems, AxesThatStayTogetherMerge) {
  EXPECT_EQ(transposed_matrix(completed("permute/f32/2x3x1x5x7:3,4,2,0,1/device")), (Shape{6, 35}));
  EXPECT_EQ(transposed_matrix(completed("permute/f32/2x3x5:0,2,1/device")), std::nullopt);
  const auto distance = [](const std::string& wanted, const std::string& stored) {
    return permute_operation().distance(completed(wanted), parse_problem(stored));
  };
  EXPECT_EQ(distance("permute/f16/6x5x7:2,1,0/device", "permute/bf16/2x3x5x7:3,2,0,1/device"), 0);
  EXPECT_EQ(distance("permute/f32/6x5x7:2,1,0/device", "permute/f32/6x5x7:0,2,1/device"), INFINITY);
  EXPECT_EQ(distance("permute/f32/6x5x7:2,1,0/device", "permute/f32/6x5x7:9,9,9/device"), INFINITY);
}

TEST(PermuteOverlap, AgreesWithAListOfEveryAddress) {
  std::mt19937 random(1);
  std::array<std::byte, 512> memory{};
  for (int trial = 0; trial < 3000; ++trial) {
    std::array<ArrayArgument, 2> views;
    std::array<std::set<Index>, 2> bytes;
    for (int which = 0; which < 2; ++which) {
      Tensor tensor = {3};
      for (int axis = 0; axis < 3; ++axis) {
        tensor.shape[axis] = 1 + random() % 3;
        tensor.strides[axis] = static_cast<Index>(random() % 41) - 20;
      }
      const Index start = random() % 64;
      views[which].type = element_type("f16");
      views[which].set_tensor(&memory[start], tensor);
      for (Index element = 0; element < tensor.elements(); ++element) {
        Index at = tensor.origin();
        for (Index axis = 0, rest = element; axis < 3; rest /= tensor.shape[axis++])
          at += rest % tensor.shape[axis] * tensor.strides[axis];
        bytes[which].insert({start + 2 * at, start + 2 * at + 1});
      }
      ASSERT_EQ(overlaps_itself(tensor), std::ssize(bytes[which]) < 2 * tensor.elements()) << trial;
    }
    ASSERT_EQ(tensors_overlap(views[0], views[1]),
              std::ranges::any_of(bytes[0], [&](Index at) { return bytes[1].contains(at); }))
        << trial;
  }
}

TEST(PermuteDivisor, IsExactUpToItsLimit) {
  for (const unsigned divisor : {1U, 2U, 3U, 7U, 75U, 641U, 65536U, 1'000'003U, 0x7fffffffU}) {
    for (const unsigned number :
         {0U, divisor - 1, divisor, 0x7fffffffU / divisor * divisor - 1, 0x7fffffffU}) {
      unsigned quotient = number;
      EXPECT_EQ(Divisor(divisor).take_digit(quotient), number % divisor);
      EXPECT_EQ(quotient, number / divisor);
    }
  }
}

TEST(PermuteTiling, RowsSpanShortAxesUntilTheyAreLong) {
  for (const char* text : {"permute/f32/112x15x15x15x5x32:5,4,3,2,1,0/device",
                           "permute/u8/256x512x512x3:0,3,1,2/device",
                           "permute/f16/9x9x9x9x9x9x9x9:7,6,5,4,3,2,1,0/device",
                           "permute/c128/3x1000x1000x3:3,2,1,0/device"}) {
    const Problem problem = completed(text);
    const int bytes = element_bytes(problem.dtype);
    const TileParams tiling =
        tile_for_gpu(permute_operation().params(problem), {bytes, 256, 32 * kib, true});
    // Odd rows cost the output far more than the input, which gives way.
    EXPECT_GE(tiling.in_rows.length * bytes, 64) << text;
    EXPECT_GE(tiling.out_rows.length * bytes, 128) << text;
    EXPECT_LE(tiling.shared_bytes, 40 * kib) << text;
  }
}

// With rows 128 bytes apart and no padding, each of a word's four loads would take 32 passes.
TEST(PermuteTiling, PaddingSparesBytesMostBankConflicts) {
  const KernelParams params =
      permute_operation().params(completed("permute/u8/9x4096x4096:0,2,1/device"));
  EXPECT_LE(gather_wavefronts(tile_for_gpu(params, {1, 256, 32 * kib, true}), 1), 8);
}

// In the largest tile, the first has no room for padding, and the second has rows that are just too
// long for the block to take two at a time.
TEST(PermuteTiling, SmallElementsGetATileThatKeepsTheThreadsBusyAndTheBanksApart) {
  for (const char* text : {"permute/f16/128x3x7x72x48x32:0,5,1,2,3,4/device",
                           "permute/u8/2x97x36x5x83x63:1,0,2,3,5,4/device"}) {
    const Problem problem = completed(text);
    const int bytes = element_bytes(problem.dtype);
    const TileParams tiling =
        tile_for_gpu(permute_operation().params(problem), {bytes, 512, 52 * kib, true});
    EXPECT_LE(gather_wavefronts(tiling, bytes), 10) << text;
    EXPECT_GE(tiling.out_rows.rows_per_pass * tiling.out_rows.lanes.value, 400U) << text;
  }
}

// Both could have output rows of 250 bytes, or of 500 at the price of shorter input rows.
TEST(PermuteTiling, OddRowsOfTheOutputGrowWhereATileLiesOnManyPages) {
  const auto out_row_length = [](const char* text) {
    return tile_for_gpu(permute_operation().params(completed(text)), {1, 512, 52 * kib, true})
        .out_rows.length;
  };
  EXPECT_EQ(out_row_length("permute/u8/50x5x63x6353:3,2,1,0/device"), 250);
  EXPECT_EQ(out_row_length("permute/u8/50x5x563x6353:3,2,1,0/device"), 500);
}

TEST(PermuteTiling, BandsTakeEachTileOnceAndKeepTheInputsNeighboursClose) {
  const KernelParams params =
      permute_operation().params(completed("permute/u8/3x200001x693:0,2,1/device"));
  const TileParams tiling = tile_for_gpu(params, {1, 512, 36 * kib, true});
  std::map<unsigned, Index> block_of;
  for (Index block = 0; block < tiling.blocks; ++block)
    block_of[tiling.bands.tile_of(block)] = block;
  EXPECT_EQ(std::ssize(block_of), tiling.blocks);
  EXPECT_EQ(block_of.rbegin()->first + 1, tiling.blocks);
  const unsigned next_in_row = tiling.grid[0].tiles.value;
  EXPECT_GT(next_in_row, 300U);
  EXPECT_LE(block_of[next_in_row], 64);
}

TEST(PermuteTiling, EveryUntunedShapeOfATypeSharesOneCompiledKernel) {
  std::set<std::string> configs;
  for (const char* shape : {"300x301x302:2,1,0", "7x9x11x13x15:4,2,0,3,1", "1000x999x3:1,0,2"}) {
    const Problem problem = completed(fmt::format("permute/f32/{}/device", shape));
    configs.insert(to_string(look_up({}, permute_operation(), problem, server_sm90(), gib).config));
  }
  EXPECT_EQ(configs.size(), 1U);
}

TEST(PermutePlan, MovesEachByteOnceInLongRowsWithinTheLimit) {
  struct Count : StepSink {
    void upload(const Tile& tile, int /*stream*/) override { up += tile.cols; }
    void compute(const Compute& /*step*/, int /*stream*/) override {}
    void download(const Tile& tile, int /*stream*/) override { down += tile.cols; }
    Index up = 0;
    Index down = 0;
  } count;
  const Problem problem = completed("permute/f32/1000x1000x1000:2,1,0/pinned@256MiB");
  const auto plan = permute_operation().plan(
      problem, default_config(permute_operation(), problem, server_sm90()));
  plan->walk(count, false);
  EXPECT_EQ(count.up, 1'000'000'000);
  EXPECT_EQ(count.down, 1'000'000'000);
  EXPECT_LE(plan->peak_bytes(), 256 * mib);
  const Tensor tile = plan->tile_shapes()[0].tensor;
  EXPECT_EQ(tile.shape[0], 1000);
  EXPECT_EQ(tile.shape[2], 1000);
}

// A GPU stages pageable memory, and pinned memory whose boxes fall into many small copies.
TEST(PermutePlan, BoxesPassThroughStagingBuffersUnchanged) {
  const MatrixOperation& operation = permute_operation();
  const auto cpu = open_cpu(describe_device(cpu_device));
  std::vector<PermuteCase> cases = awkward_permutations();
  cases.push_back({{9, 60, 50, 45}, {3, 1, 0, 2}, {140'000, 2300, 46, 1}});  // Several buffers.
  for (const PermuteCase& one : cases) {
    for (const Access access : {Access::staged, Access::mapped}) {
      HostPermutation host(one, 4);
      const Arguments arguments = host.arguments(host.in.bytes.data(), host.out.bytes.data());
      const Problem problem = {.op = "permute",
                               .dtype = "f32",
                               .shape = operation.shape_of(arguments),
                               .data = Place::pageable,
                               .memory_limit = gib,
                               .axes = operation.axes_of(arguments)};
      const Index chunk = host.in.bytes.size() > mib ? 1100 : 20;
      Executable(operation, problem,
                 {"cpu-blocked", {{"kib", 32}, {"streams", 2}, {"chunk", chunk}}}, *cpu,
                 {{access, access}})
          .run(arguments, cpu->callers_stream(nullptr));
      EXPECT_TRUE(host.is_right()) << one.name();
    }
  }
}

}  // namespace
}  // namespace tilewright::test
