// Split arithmetic on host data: C's totals lose nothing from one panel to the next.
#include "kernels/gemm/detail/panel_carry.hpp"

#include <cfloat>
#include <cmath>

#include "kernels/exercise.hpp"
#include "kernels/gemm/detail/panel_total.cuh"
#include "kernels/split_inputs.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

float total_of(const std::vector<float>& panels) {
  PanelTotal total = {0, 0};
  for (const float panel : panels) total = PanelTotal{total.coarse, total.fine + panel}.carried();
  return total.rounded();
}

TEST(PanelTotal, KeepsTermsThatAFloatWouldDrop) {
  std::vector<float> panels(1 + 1024, 1);
  panels[0] = 0x1p30F;
  EXPECT_EQ(total_of(panels), 0x1p30F + 1024);
}

TEST(PanelTotal, OfThousandsOfPanelsIsWithinARounding) {
  for (Index line = 0; line < 100; ++line) {
    std::vector<float> panels(4000);
    double exact = 0;
    for (Index i = 0; i < std::ssize(panels); ++i)
      exact += panels[i] = static_cast<float>(Position{true, line, i, 4000}.fraction());
    EXPECT_NEAR(total_of(panels), exact, exact * FLT_EPSILON) << line;
  }
}

TEST(PanelTotal, ReachesBothEndsOfAFloatsRange) {
  EXPECT_EQ(total_of({FLT_MAX, 0}), FLT_MAX);
  EXPECT_EQ(total_of({-FLT_MAX / 2, FLT_MAX / 2, FLT_MAX}), FLT_MAX);
  EXPECT_EQ(total_of({FLT_TRUE_MIN, FLT_MIN, -FLT_MIN}), FLT_TRUE_MIN);
  EXPECT_EQ(total_of({FLT_MAX, FLT_MAX, -FLT_MAX}), INFINITY);
  EXPECT_EQ(total_of({1, -INFINITY, 1}), -INFINITY);
  EXPECT_TRUE(std::isnan(total_of({INFINITY, 1, -INFINITY, 1})));
}

class PanelCarry : public EachDevice {
 protected:
  static constexpr Index m = 121;
  static constexpr Index n = 90;
  static constexpr Index k = 2050;

  /// The limit leaves room for neither all of C nor whole rows of A.
  static HostMatrix streamed(HostOperands host, std::string_view dtype, Place of_c) {
    constexpr std::size_t limit = 64 * kib;
    Context context({.device = GetParam(), .memory_limit = limit});
    run_in({Place::pageable, Place::pinned, of_c}, *open_device(describe_device(GetParam())), host,
           [&](const Operands& x) { EXPECT_LE(call_gemm(context, x, dtype).peak_bytes, limit); });
    return host.c;
  }

  HostOperands x_ = {whole_operand(true, m, k, 20), whole_operand(false, n, k, 20),
                     HostMatrix(m, n, 4, 3)};
};
TILEWRIGHT_ON_EACH_DEVICE(PanelCarry);

TEST_P(PanelCarry, RoundsWholeTotalsOnceWhereStrictArithmeticDoesNot) {
  x_.c.fill_whole_numbers<float>(1);
  for (const double beta : {0, -3}) {
    HostOperands x = x_;
    x.beta = beta;
    const HostMatrix expected = multiplied_into<float>(x.c, x.a, x.b, x.alpha, beta);
    x.store_transposed(beta != 0, beta != 0);
    EXPECT_TRUE(same_numbers<float>(streamed(x, "f32split", Place::pageable), expected)) << beta;
    EXPECT_TRUE(same_numbers<float>(streamed(x, "f32split", Place::device), expected)) << beta;
    EXPECT_FALSE(same_numbers<float>(streamed(x, "f32", Place::pageable), expected)) << beta;
  }
}

TEST_P(PanelCarry, KeepsAnInfinityAndANanOfAnEarlyPanel) {
  for (Index col = 0; col < n; ++col) x_.b.at<float>(40, col) = 1;
  x_.a.at<float>(0, 40) = -INFINITY;
  x_.a.at<float>(1, 40) = NAN;
  HostMatrix c = streamed(x_, "f32split", Place::pinned);
  for (Index col = 0; col < n; ++col) {
    EXPECT_EQ(c.at<float>(0, col), -INFINITY);
    EXPECT_TRUE(std::isnan(c.at<float>(1, col)));
    EXPECT_TRUE(std::isfinite(c.at<float>(2, col)));
  }
}

TEST(PanelCarryPlans, HaveCoarsePartsOnlyWhereCublasMayCutK) {
  const auto extra_slots = [](const std::string& shape) {
    const auto slots = [&](const std::string& dtype) {
      return std::ssize(gemm_operation()
                            .plan(parse_problem("gemm/" + dtype + "/" + shape + "/pinned@64MiB"),
                                  {"tiled", {{"streams", 1}, {"chunk", 256}}})
                            ->slot_bytes());
    };
    return slots("f32split") - slots("f32");
  };
  EXPECT_EQ(extra_slots("16383x16384x100000"), 1);
  EXPECT_EQ(extra_slots("16384x16384x100000"), 0);
  EXPECT_EQ(extra_slots("1000x1000x256"), 0);  // One panel takes all of k.
}

}  // namespace
}  // namespace tilewright::test
