// The rule by which split arithmetic chooses its path, and its scratch. Neither needs a GPU.
#include "kernels/gemm/detail/hopper/split_rule.cuh"

#include <algorithm>
#include <bit>
#include <cfloat>

#include "kernels/split_inputs.hpp"
#include "runtime/core/matrix.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

/// What the kernels are to find out about an operand, in plain loops.
OperandSummary summarised(const std::function<double(Position)>& value, bool of_a, Index k) {
  constexpr Index lines = 100;
  OperandSummary worst{};
  for (Index line = 0; line < lines; ++line) {
    std::vector<float> magnitudes(k);
    unsigned largest = 0;
    for (Index at = 0; at < k; ++at) {
      magnitudes[at] = std::abs(static_cast<float>(value({of_a, line, at, k})));
      largest = std::max(largest, std::bit_cast<unsigned>(magnitudes[at]));
    }
    if (largest == 0) continue;
    unsigned long long tally = 0;
    for (const double magnitude : magnitudes) {
      const double share = magnitude / std::bit_cast<float>(largest);
      if (std::isnan(share)) continue;
      tally += (std::llround(share * tally_units) << count_bits) + (share * small_ratio >= 1);
    }
    const OperandSummary own = summary_of(largest, tally, k);
    worst = {std::max(worst.top_exponent, own.top_exponent),
             std::max(worst.bottom_gap, own.bottom_gap),
             std::max(worst.small_count, own.small_count), std::max(worst.peak, own.peak)};
  }
  return worst;
}

bool suits(const std::function<double(Position)>& value, Index k = 1024,
           Index c_elements = small_c_elements) {
  return suits_fp16(summarised(value, true, k), summarised(value, false, k), k, c_elements);
}

TEST(SplitRule, TakesOrdinaryDataAndRefusesTheRest) {
  for (const SplitInput& input : split_inputs()) {
    for (const Index k : {512, 1024, 3000})
      EXPECT_EQ(suits(input.value, k), input.suits_fp16) << input << " at a k of " << k;
  }
}

TEST(SplitRule, CannotTellFromTheSizesOfValuesWhatFavoursStrictArithmetic) {
  for (const SplitInput& input : inputs_that_favour_strict())
    EXPECT_TRUE(suits(input.value)) << input;
}

TEST(SplitRule, TakesNormalDataWithTheOutliersOfAVeryLargeMatrix) {
  // One in ten billion normal values lies beyond 6.5 standard deviations.
  for (const Index k : {512, 1024, 16384})
    EXPECT_TRUE(suits([](Position p) { return p.at == 0 ? 6.5 : p.normal(); }, k)) << k;
}

TEST(SplitRule, AllowsLowerPeaksOnASmallCWhereStrictArithmeticCutsK) {
  const auto peaked = [](Position p) { return p.at == 0 ? 14.0 : 1.0; };
  EXPECT_TRUE(suits(peaked, 8192));
  EXPECT_FALSE(suits(peaked, 8192, small_c_elements / 8));
  for (const SplitInput& input : split_inputs())
    EXPECT_EQ(suits(input.value, 8192, small_c_elements / 8), input.suits_fp16) << input;
}

TEST(SplitRule, RefusesOneInfinityOrNanEvenBesideZeros) {
  for (const double odd : {double{INFINITY}, -double{INFINITY}, double{NAN}}) {
    for (const bool in_a : {true, false}) {
      EXPECT_FALSE(suits([&](Position p) {
        if (p.of_a != in_a) return 0.0;
        return p.line == 9 && p.at == 9 ? odd : p.uniform();
      }));
    }
  }
}

TEST(SplitRule, RefusesAPanelTooShallowToAverageItsErrors) {
  const auto even = [](Position p) { return 1 + p.fraction(); };
  EXPECT_FALSE(suits(even, 16));
  EXPECT_TRUE(suits(even, 64));
}

TEST(SplitRule, AdmitsOnlyExponentsWhoseScalesAndSumsAreNormalFloats) {
  int admitted = 0;
  for (unsigned a = 0; a <= 255; ++a) {
    for (unsigned b = 0; b <= 255; ++b) {
      if (!is_in_range({a, 255 - a, 0, 0}, {b, 255 - b, 0, 0})) continue;
      ++admitted;
      const float largest_a = std::bit_cast<float>((a << 23) | 0x7fffff);
      const float largest_b = std::bit_cast<float>((b << 23) | 0x7fffff);
      const float undo_a = std::ldexp(1.0F, unscaling_exponent(a << 23));
      const float undo_b = std::ldexp(1.0F, unscaling_exponent(b << 23));
      ASSERT_TRUE(std::isnormal(undo_a) && std::isnormal(1 / undo_a) &&
                  std::isnormal(undo_a * undo_b));
      ASSERT_GE(largest_a / undo_a, 16384);
      ASSERT_LT(largest_a / undo_a, 65504) << "the largest FP16 number";
      ASSERT_LT(double{largest_a} * largest_b * 0x1p29, FLT_MAX);
    }
  }
  EXPECT_GT(admitted, 256 * 256 / 2);
}

TEST(SplitScratch, IsAboutTheSizeOfTheOperandsHoweverTheyAreStored) {
  const GemmParams plain = {dense(3001, 1027), dense(1027, 2999), dense(3001, 2999)};
  const GemmParams turned = {transposed(dense(1027, 3001)), transposed(dense(2999, 1027)), plain.c};
  const Index operands = 4 * (elements(plain.a) + elements(plain.b));
  EXPECT_EQ(SplitScratch(plain).bytes, SplitScratch(turned).bytes);
  EXPECT_GE(SplitScratch(plain).bytes, operands);
  EXPECT_LT(SplitScratch(plain).bytes, operands * 21 / 20);
  for (const GemmParams& x : {plain, turned}) {
    const SplitScratch scratch(x);
    EXPECT_TRUE(rows_aligned(scratch.a.pieces, 2) && rows_aligned(scratch.b.pieces, 2));
    EXPECT_FALSE(overlap(scratch.a.pieces, scratch.b.pieces, 2));
  }
}

}  // namespace
}  // namespace tilewright::test
