// The sliced-K and tail variants on a GPU, and how C is cut into a head and a tail.
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/gemm/detail/split_tail.hpp"
#include "kernels/tile_cases.hpp"
#include "runtime/executable.hpp"

namespace tilewright::test {
namespace {

class Edges : public testing::TestWithParam<TileCase> {};
INSTANTIATE_TEST_SUITE_P(Gpu, Edges, testing::ValuesIn(tile_cases()),
                         testing::PrintToStringParamName());

TEST_P(Edges, AreExactAtEveryAlignment) {
  if (gpu_count() == 0) GTEST_SKIP() << "needs a GPU";
  const VariantCase tested = GetParam().tested();
  const Config& config = GetParam().config;
  const auto gpu = open_device(with_three_sms(describe_device(0)));
  if (!tested.variant->runs_on(gpu->info())) GTEST_SKIP() << "needs another kind of GPU";
  const auto stream = gpu->create_stream("test");
  Executable executable(gemm_operation(), tested.problem(), config, *gpu,
                        {.column_major = {GetParam().transpose_a, GetParam().transpose_b}});
  GetParam().exercise([&](HostOperands& host) {
    run_in(Place::device, *gpu, host, [&](const Operands& x) {
      Arguments arguments = tested.arguments(x);
      const std::size_t bytes =
          tested.variant->scratch_for(config, gemm_params(arguments), tested.bytes()).within(gib);
      const Memory scratch = gpu->allocate(bytes, Place::device);
      arguments.scratch = row_of_bytes(scratch.get(), bytes);
      executable.run(arguments, *stream);
      stream->synchronize();
    });
  });
}

TEST(SlicedTiles, AllFitTheSmallestSharedMemoryInEveryStorageOrder) {
  for (const VariantCase& tested : variant_cases(true)) {
    if (!tested.variant->name.starts_with("sliced")) continue;
    const Space all = {tested.variant->name, tested.variant->parameters, [&](const Config& config) {
                         return tested.variant->constraint(config, tested.bytes());
                       }};
    for (const Config& config : all.configs()) {
      for (const int orders : {0, 1, 2, 3}) {
        GemmParams x = gemm_params(gemm_operation().arguments(tested.problem()));
        x.a.column_major = orders % 2 == 1;
        x.b.column_major = orders / 2 == 1;
        // The choice is made for dense row-major matrices, and must hold for the others.
        if (!tested.variant->accepts(config, gemm_operation().params(tested.problem()),
                                     tested.bytes(), laptop_sm86()))
          continue;
        EXPECT_TRUE(tested.variant->accepts(config, x, tested.bytes(), laptop_sm86()))
            << tested.dtype << ' ' << to_string(config);
      }
    }
  }
}

HeadAndTail cut(const Shape& shape, int processors, std::size_t most_scratch = gib) {
  const Tiling tiling = {128, 128, 1, 160};
  GemmParams x = gemm_params(gemm_operation().arguments({"gemm", "f64", shape}));
  x.scratch = row_of_bytes(nullptr, std::min(most_scratch, split_tail_scratch_bytes(tiling, x, 8)));
  return cut_tail(tiling, x, 8, processors);
}

TEST(Tail, IsWhatWholeWavesLeaveOver) {
  // 33x33 tiles are eight waves of 132, and one more row of tiles.
  const auto [head, tail] = cut({4097, 4097, 4097}, 132);
  EXPECT_EQ(head.c.rows, 4096);
  EXPECT_EQ(tail.c.rows, 1);
  EXPECT_EQ(tail.a.rows, 1);
  EXPECT_EQ(tail.c.cols, 4097);
  EXPECT_EQ(cut({3 * 128 + 5, 127, 530}, 3).tail.c.rows, 5);
  EXPECT_EQ(cut({127, 3 * 128 + 5, 530}, 3).tail.b.cols, 5);
}

TEST(Tail, IsNotCutFromFullWavesOrWithoutScratch) {
  EXPECT_EQ(elements(cut({33 * 128, 32 * 128, 4096}, 132).head.c), 0);
  EXPECT_EQ(elements(cut({4097, 4097, 4097}, 132, 0).head.c), 0);
}

}  // namespace
}  // namespace tilewright::test
