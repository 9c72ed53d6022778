// How split arithmetic scales a line, and when the data suits it. The kernels decide this on the
// device, so the host never waits. Host code reads this file too, to test it.
#pragma once

#include "kernels/gemm/detail/hopper/split_scratch.cuh"

namespace tilewright {

constexpr int float_bias = 127;
constexpr int float_fraction_bits = 23;

/// A line's largest magnitude is scaled to between 2^14 and 2^15, just under FP16's limit.
constexpr int scaled_exponent = 14;
/// For a line with a lower biased exponent, the inverse of the scale would be subnormal.
constexpr int least_exponent = scaled_exponent + 1;

/// A value is small if the largest of its line is over this many times as large.
constexpr int small_ratio = 32;

/// A C with fewer elements leaves much of the GPU idle, unless k is cut.
constexpr Index small_c_elements = Index{1280} * 1280;

/// About how many terms a strict GEMM adds up in one run, which sets its error. It cuts k where C
/// is small, and is then more accurate.
TILEWRIGHT_BOTH_SIDES inline Index strict_run(Index k, Index c_elements) {
  return c_elements < small_c_elements ? k * c_elements / small_c_elements : k;
}

/// Tensor cores accumulate a batch of 32 values of k, or a long one of 64. Long batches are 6%
/// faster but less accurate. They still beat the accuracy of cuBLAS once C has so many tiles, and k
/// is so long, that cuBLAS adds up long runs of terms.
TILEWRIGHT_BOTH_SIDES inline bool has_long_batches(const GemmParams& x) {
  return x.c.rows * x.c.cols >= Index{3072} * 3072 && x.a.cols >= 2048;
}

/// The FMA units add up a group of batches before they carry the sum into the total, which takes a
/// few percent of the time. A group stays well under a strict run, so that on whole numbers it is
/// exact wherever that is.
TILEWRIGHT_BOTH_SIDES inline int batches_per_group(const GemmParams& x, int batch_depth) {
  return strict_run(x.a.cols, x.c.rows * x.c.cols) / 4 >= Index{16} * batch_depth ? 16 : 8;
}

/// The power of two that undoes the scale of a line, given the bits of its largest magnitude.
TILEWRIGHT_BOTH_SIDES inline int unscaling_exponent(unsigned largest) {
  const int biased = static_cast<int>(largest >> float_fraction_bits);
  return (biased < least_exponent ? least_exponent : biased) - float_bias - scaled_exponent;
}

/// Whether all scales, their products and the results are normal floats. An infinity or a NaN has
/// the exponent 255, and a line of subnormals has 0.
TILEWRIGHT_BOTH_SIDES inline bool is_in_range(const OperandSummary& a, const OperandSummary& b) {
  const auto top = [](const OperandSummary& x) { return static_cast<int>(x.top_exponent); };
  const auto bottom = [](const OperandSummary& x) { return 255 - static_cast<int>(x.bottom_gap); };
  return top(a) < 255 && top(b) < 255 && bottom(a) >= least_exponent &&
         bottom(b) >= least_exponent &&
         bottom(a) + bottom(b) - 2 * (float_bias + scaled_exponent) > -float_bias &&
         top(a) + top(b) - 2 * float_bias + count_bits + 2 <= float_bias;
}

/// Whether the sizes of the values let three FP16 GEMMs be as accurate as strict arithmetic.
///
/// They err a little more in each product, and far less in adding the products up. So they win
/// where every element of C is a sum of many terms of similar size, and lose where a few terms
/// decide it, as with a sparse or a diagonal matrix.
TILEWRIGHT_BOTH_SIDES inline bool suits_fp16(const OperandSummary& a, const OperandSummary& b,
                                             Index k, Index c_elements) {
  // However the small values of a row and a column line up, an eighth of their terms then have two
  // large factors. Beside those, the bits that tiny values lose in FP16 are under one rounding.
  const bool large_values_meet = 8 * (Index{a.small_count} + b.small_count) <= 7 * k;
  // No term stands far above the rest. Strict arithmetic loses more in a longer run, which leaves
  // more room. Normally distributed values have peaks of up to 8.
  const Index run = strict_run(k, c_elements);
  const Index most_peak = run / 16 > 80 ? run / 16 : 80;
  const bool terms_are_even = Index{a.peak} * b.peak <= most_peak * peak_units * peak_units;
  // A shallow panel of host data could hold the few terms that decide a long sum.
  const bool has_many_terms = k >= 64;
  return is_in_range(a, b) && has_many_terms && large_values_meet && terms_are_even;
}

/// The decision, from what the earlier kernels have left in scratch.
TILEWRIGHT_BOTH_SIDES inline bool takes_fp16(const GemmParams& x) {
  const SplitScratch scratch(x);
  const long long excess_error = *scratch.excess_error;
  return suits_fp16(scratch.summaries[0], scratch.summaries[1], x.a.cols, x.c.rows * x.c.cols) &&
         excess_error <= 0;
}

/// The summary of one line that is not all zeros. A peak is capped so that it fits its 32 bits.
TILEWRIGHT_BOTH_SIDES inline OperandSummary summary_of(unsigned largest, unsigned long long tally,
                                                       Index k) {
  const unsigned exponent = largest >> float_fraction_bits;
  const auto large_count = static_cast<Index>(tally % (1U << count_bits));
  const auto magnitudes = static_cast<float>(tally >> count_bits);
  const float peak = static_cast<float>(k) * tally_units * peak_units / magnitudes;
  return {exponent, 255 - exponent, static_cast<unsigned>(k - large_count),
          static_cast<unsigned>(peak < 1e9F ? peak : 1e9F)};
}

}  // namespace tilewright
