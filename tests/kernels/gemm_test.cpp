// What the product promises beyond exactness on whole numbers.
#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "kernels/exercise.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/gemm/detail/split_k.hpp"
#include "runtime/executable.hpp"
#include "runtime/store/lookup.hpp"
#include "support/support.hpp"
#include "tuner/store_update.hpp"

namespace tilewright::test {
namespace {

template <class Real>
HostMatrix random_numbers(Index rows, Index cols, double least) {
  thread_local std::mt19937 random;
  HostMatrix matrix(rows, cols, sizeof(Real), 0);
  for (Index i = 0; i < rows * cols; ++i)
    matrix.at<Real>(0, i) = static_cast<Real>(std::uniform_real_distribution(least, 1.0)(random));
  return matrix;
}

class Products : public EachDevice {
 protected:
  static HostMatrix multiplied(HostOperands host, std::string_view dtype,
                               Place place = Place::device, std::size_t limit = 0) {
    Context context({.device = GetParam(), .memory_limit = limit, .own_kernels_only = true});
    run_in(place, *open_device(describe_device(GetParam())), host,
           [&](const Operands& x) { call_gemm(context, x, dtype); });
    return host.c;
  }
};
TILEWRIGHT_ON_EACH_DEVICE(Products);

TEST_P(Products, GiveTheSameBitsEachTimeAlsoWhereKIsCutInParts) {
  for (const std::string& dtype : gemm_operation().description().dtypes) {
    with_number(dtype, [&]<class Real>(Real) {
      const HostOperands x = {random_numbers<Real>(70, 9001, -1),
                              random_numbers<Real>(9001, 90, -1), random_numbers<Real>(70, 90, -1),
                              0.3, 0.7};
      const HostMatrix first = multiplied(x, dtype);
      for (int again = 0; again < 3; ++again)
        EXPECT_TRUE(multiplied(x, dtype).bytes == first.bytes) << dtype;
    });
  }
}

TEST_P(Products, OfSixteenBitsAreRoundedOnceHoweverManyPanelsPass) {
  // The first term is so large that a bf16 sum would lose each later panel, and the last undoes it.
  using Real = Eigen::bfloat16;
  constexpr Index side = 200;
  constexpr Index k = 4096;
  HostOperands x = {{side, k, 2, 0}, {k, side, 2, 0}, {side, side, 2, 0}};
  for (Index i = 0; i < side * k; ++i) {
    x.a.at<Real>(0, i) = Real(i % k == 0 ? 1024 : i % k == k - 1 ? -1024 : i % 32 == 1 ? 1 : 0);
    x.b.at<Real>(0, i) = Real(i / side % (k - 1) == 0 ? 64 : 1);
  }
  HostMatrix c = multiplied(x, "bf16", Place::pageable, 64 * kib);
  for (Index i = 0; i < side * side; ++i) ASSERT_EQ(static_cast<float>(c.at<Real>(0, i)), k / 32);
}

/// A side of C for each way in which Hopper computes f32split.
std::vector<Index> split_sides(int device) {
  return device == cpu_device ? std::vector<Index>{130} : std::vector<Index>{130, 1300, 3100};
}

TEST_P(Products, SplitArithmeticKeepsFarMoreThanTf32sAndTheSameEachTime) {
  constexpr Index k = 1024;
  constexpr Index checked = 130;
  // Without Hopper, what 1,024 additions of floats in a row lose. TF32 alone would lose 3e-4.
  const double allowed = describe_device(GetParam()).capability == 90 ? 1.6e-7 : 6e-7;
  for (const Index side : split_sides(GetParam())) {
    for (const double least : {-1.0, 0.0}) {
      HostOperands x = {random_numbers<float>(side, k, least),
                        random_numbers<float>(k, side, least),
                        {side, side, 4, 0}};
      HostMatrix actual = multiplied(x, "f32split");
      EXPECT_TRUE(multiplied(x, "f32split").bytes == actual.bytes) << side;
      double errors = 0;
      double values = 0;
      for (Index i = 0; i < checked * checked; ++i) {
        const Index row = i / checked * (side / checked);
        const Index col = i % checked * (side / checked);
        double exact = 0;
        for (Index j = 0; j < k; ++j)
          exact += double{x.a.at<float>(row, j)} * x.b.at<float>(j, col);
        errors += std::pow(actual.at<float>(row, col) - exact, 2);
        values += exact * exact;
      }
      EXPECT_LT(std::sqrt(errors / values), allowed) << side;
    }
  }
}

TEST_P(Products, SplitArithmeticGivesInfinitiesAndNansWhereStrictDoes) {
  const std::vector<float> values = {0,       1,        -1.1F,     3.3e-20F, 1e-39F,
                                     FLT_MAX, INFINITY, -INFINITY, NAN};
  const auto count = std::ssize(values);
  for (const Index side : split_sides(GetParam())) {
    HostOperands x = {{side, 1, 4, 0}, {1, side, 4, 0}, {side, side, 4, 0}};
    for (Index i = 0; i < side; ++i) x.a.at<float>(i, 0) = x.b.at<float>(0, i) = values[i % count];
    HostMatrix c = multiplied(x, "f32split");
    for (Index i = 0; i < count * count; ++i) {
      const float expected = values[i / count] * values[i % count];
      const float actual = c.at<float>(i / count, i % count);
      SCOPED_TRACE(testing::Message() << values[i / count] << " times " << values[i % count]);
      EXPECT_EQ(std::isnan(actual), std::isnan(expected));
      if (std::isinf(expected)) {
        EXPECT_EQ(actual, expected);
      } else if (std::isfinite(expected)) {
        EXPECT_NEAR(actual, expected, std::abs(expected) * 1e-6 + FLT_MIN);
      }
    }
  }
}

TEST_P(Products, WithResidentFactorsAndATinyLimitRunWithinItOrAreRefused) {
  const auto device = open_device(describe_device(GetParam()));
  for (const std::size_t limit : {3584, 4096, 5000, 8192}) {
    Context context({.device = GetParam(), .memory_limit = limit});
    HostOperands host = {random_numbers<Eigen::half>(100, 99, 0),
                         random_numbers<Eigen::half>(99, 101, 0),
                         {100, 101, 2, 0}};
    run_in({Place::device, Place::device, Place::pinned}, *device, host, [&](const Operands& x) {
      try {
        EXPECT_LE(call_gemm(context, x, "f16").peak_bytes, limit);
      } catch (const InputError& error) {
        EXPECT_THAT(error.what(), HasSubstr("memory limit"));
      }
    });
  }
}

using GpuProducts = Gpu;

TEST_F(GpuProducts, OfPinnedDataAreExactWithTheirShortRowsGathered) {
  const Problem problem = parse_problem("gemm/f32/501x403x1027/pinned@1MiB");
  const auto gpu = open_device(describe_device(0));
  const Config config =
      default_config(gemm_operation(), problem, gpu->info(), {{}, {{"gather", {1}}}});
  for (const bool turned : {false, true}) {
    HostOperands host = {whole_numbers<float>(501, 1027, 1), whole_numbers<float>(1027, 403, 2),
                         whole_numbers<float>(501, 403, 3), 2, -1};
    const HostMatrix expected = multiplied_into<float>(host.c, host.a, host.b, 2, -1);
    host.store_transposed(turned, turned);
    Executable executable(gemm_operation(), problem, config, *gpu,
                          host.placement(Placement::of(Place::pinned, gpu->info()).access));
    run_in(Place::pinned, *gpu, host, [&](const Operands& x) {
      executable.run(arguments_of(gemm_operation(), "f32", x), gpu->callers_stream(nullptr));
    });
    EXPECT_TRUE(same_numbers<float>(host.c, expected));
    EXPECT_GT(executable.streamer().loads()[Stage::staging].amount, 0);
  }
}

// The awkward shapes of the variants' own tests are too small for `split`.
using GpuLargeSplit = Gpu;

TEST_F(GpuLargeSplit, IsExactWithTransposedOperandsOnTheDeviceAndTheHost) {
  const auto gpu = open_device(describe_device(0));
  for (const auto& [place, k] :
       {std::pair(Place::device, 0), {Place::device, 275}, {Place::pageable, 75}}) {
    HostOperands host = {whole_numbers<float>(3073, k, 1), whole_numbers<float>(k, 3075, 2),
                         whole_numbers<float>(3073, 3075, 3), 2, -1};
    const HostMatrix expected = multiplied_into<float>(host.c, host.a, host.b, 2, -1);
    host.store_transposed(true, true);
    Context context({.device = 0, .own_kernels_only = true});
    run_in(place, *gpu, host, [&](const Operands& x) { call_gemm(context, x, "f32split"); });
    EXPECT_TRUE(same_numbers<float>(host.c, expected)) << k;
  }
}

TEST(Parts, FillTheGpuWithASmallCAndStayWithinTheScratch) {
  const Tiling tiling = {128, 128, 2, 96};
  const auto parts = [&](const Shape& shape, std::size_t scratch) {
    GemmParams x = gemm_params(gemm_operation().arguments({"gemm", "f32", shape}));
    x.scratch = row_of_bytes(nullptr, std::min(scratch, split_k_scratch_bytes(tiling, x, 4)));
    const Index depth = split_k_depth(tiling, x, 4, 132);
    return depth == 0 ? 1 : divide_up(shape[2], depth);
  };
  EXPECT_EQ(parts({256, 256, 1 << 20}, gib), 2 * 132 / 4);
  EXPECT_EQ(parts({256, 256, 1 << 20}, mib), 4);
  EXPECT_EQ(parts({256, 256, 1 << 20}, 0), 1);
  EXPECT_EQ(parts({256, 256, 64}, gib), 1);
  EXPECT_EQ(parts({8192, 8192, 8192}, gib), 1);
}

TEST(GemmDefaults, AreTheTopRungThatTheGpuAndTheLimitAllow) {
  const auto variant = [](const std::string& problem, const DeviceInfo& device) {
    return default_config(gemm_operation(), parse_problem("gemm/" + problem), device).variant;
  };
  EXPECT_EQ(variant("bf16/999x999x999/device", server_sm90()), "wgmma");
  EXPECT_EQ(variant("bf16/999x999x999/device@1MiB", server_sm90()), "mma");
  EXPECT_EQ(variant("bf16/999x999x999/device", laptop_sm86()), "mma");
  EXPECT_EQ(variant("bf16/999x999x999/device", laptop_sm75()), "tiled");
  EXPECT_EQ(variant("f32/999x999x999/device", laptop_sm75()), "registers");
  EXPECT_EQ(variant("f32split/1999x1999x999/device", server_sm90()), "split");
  EXPECT_EQ(variant("f32split/1999x1999x999/device@1MiB", server_sm90()), "widened");
  EXPECT_EQ(variant("f32split/999x999x999/device", server_sm90()), "widened");
  EXPECT_EQ(variant("f32split/999x999x1999/device", server_sm90()), "split");
  EXPECT_EQ(variant("f32split/99999x99x999/device", server_sm90()), "widened");
  EXPECT_EQ(variant("f32split/999x999x999/device", laptop_sm86()), "pipelined");
  EXPECT_EQ(variant("f32/999x999x999/device", server_sm90()), "pipelined");
  EXPECT_EQ(variant("f64/999x999x999/device", server_sm90()), "dmma");
}

TEST(GemmSearch, OfSplitArithmeticLeavesOutOurStrictKernelsFromAKOf1024) {
  const auto searched = [](const std::string& shape, const DeviceInfo& device) {
    std::vector<std::string> names;
    for (const Space& space :
         gemm_operation().spaces(parse_problem("gemm/f32split/" + shape + "/device"), device)) {
      if (!space.only_when_named && space.variant != "cublas") names.push_back(space.variant);
    }
    return names;
  };
  EXPECT_THAT(searched("1300x1300x1024", server_sm90()),
              testing::ElementsAre("sliced-mma", "widened", "split"));
  EXPECT_THAT(searched("1300x1300x1023", server_sm90()), testing::Contains("pipelined"));
  EXPECT_THAT(searched("1300x1300x1024", laptop_sm86()), testing::Contains("pipelined"));
}

TEST(GemmStore, KeepsOurBestBesideCublasThroughNarrowSearchesAndOffersIt) {
  const Problem problem = parse_problem("gemm/f32/512x512x512/device");
  const auto merge = [&](const Config& config, double time_ms) {
    const Evaluation best = {.config = config, .timing = summarise({time_ms})};
    const Outcome outcome = {.problem = problem, .evaluations = {best}, .best = best};
    update_store(scratch(), server_sm90(), [&](std::vector<Entry>& entries) {
      StoreUpdate(gemm_operation(), problem.limited_by_default(gib), server_sm90(), outcome)
          .update(entries, Journal(scratch()));
    });
  };
  const auto found = [&](const std::vector<std::string>& variants) {
    const Choice choice = look_up({{"", load_store(scratch())}}, gemm_operation(), problem,
                                  server_sm90(), gib, variants);
    return fmt::format("{} in {}", to_string(choice.config), choice.entry.value().timing.median_ms);
  };
  merge({"tiled", {{"tile", 8}}}, 5);
  merge({"cublas"}, 2);
  merge({"cublas"}, 1);
  EXPECT_EQ(found({"tiled"}), "tiled tile=8 in 5");
  merge({"tiled", {{"tile", 16}}}, 3);
  merge({"tiled", {{"tile", 32}}}, 4);
  EXPECT_EQ(found({"tiled"}), "tiled tile=16 in 3");
  EXPECT_EQ(found({}), "cublas in 1");
}

}  // namespace
}  // namespace tilewright::test
