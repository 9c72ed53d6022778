// Kinds of input for split arithmetic, each with the path that it must take.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/host_matrix.hpp"
#include "runtime/core/matrix.cuh"
#include "runtime/core/random_bits.hpp"

namespace tilewright::test {

/// Value number `at` of `k` in a row of A, or in a column of B.
struct Position {
  bool of_a;
  Index line;
  Index at;
  Index k;

  /// From (0, 1]. Each `draw` gives another number.
  double fraction(int draw = 0) const {
    const std::uint64_t bits = random_bits(2 * draw + (of_a ? 1 : 2), line * k + at);
    return static_cast<double>((bits >> 11) + 1) * 0x1p-53;
  }
  double uniform() const { return 2 * fraction() - 1; }
  double normal() const {
    return std::sqrt(-2 * std::log(fraction())) * std::cos(2 * std::numbers::pi * fraction(1));
  }
  /// A whole number, such that k products of them add up to about `total` times 2^24. Above 2^24,
  /// not all whole numbers are floats.
  double whole(double total) const {
    return std::floor(2 * fraction() * std::sqrt(total * 0x1p24 / static_cast<double>(k)));
  }
};

/// A with so many rows, or B with so many columns, whose product has `Position::whole`'s totals.
inline HostMatrix whole_operand(bool of_a, Index lines, Index k, double total) {
  HostMatrix matrix(lines, k, sizeof(float), 0);
  for (Index i = 0; i < lines * k; ++i)
    matrix.at<float>(0, i) = static_cast<float>(Position{of_a, i / k, i % k, k}.whole(total));
  return of_a ? matrix : transpose_of(matrix);
}

struct SplitInput {
  std::string name;
  bool suits_fp16;
  double (*value)(Position);
};

inline std::ostream& operator<<(std::ostream& out, const SplitInput& input) {
  return out << input.name;
}

inline std::vector<SplitInput> ordinary_inputs() {
  return {
      {"uniform", true, [](Position p) { return p.uniform(); }},
      {"positive", true, [](Position p) { return p.fraction(); }},
      {"normal", true, [](Position p) { return p.normal(); }},
      {"lines_of_very_different_sizes", true,
       [](Position p) { return std::ldexp(p.uniform(), static_cast<int>(p.line % 81) - 40); }},
      {"tiny_times_huge", true, [](Position p) { return p.uniform() * (p.of_a ? 1e-30 : 1e35); }},
      {"some_lines_of_zeros", true, [](Position p) { return p.line % 3 == 0 ? 0 : p.uniform(); }},
      {"some_subnormals_among_ordinary_values", true,
       [](Position p) { return p.uniform() * (p.at % 50 == 0 ? 1e-40 : 1); }},
      {"half_zeros", true,
       [](Position p) { return p.of_a ? std::max(0.0, p.normal()) : p.uniform(); }},
      {"whole_totals_just_past_2_to_the_24", true, [](Position p) { return p.whole(1.5); }},
      {"whole_totals_just_past_2_to_the_25", true, [](Position p) { return p.whole(2.3); }},
  };
}

inline std::vector<SplitInput> awkward_inputs() {
  return {
      {"subnormal_times_huge", false,
       [](Position p) { return p.uniform() * (p.of_a ? 1e-40 : 1e35); }},
      {"subnormal_results", false, [](Position p) { return p.uniform() * 1e-21; }},
      {"results_near_overflow", false, [](Position p) { return p.uniform() * 1e18; }},
      {"large_values_meet_zeros", false,
       [](Position p) {
         return p.uniform() * (p.at % 2 == 0 ? (p.of_a ? 1e6 : 0) : (p.of_a ? 1e-6 : 1));
       }},
      {"one_large_value_of_one_row_meets_zeros", false,
       [](Position p) {
         if (p.at != 5) return p.uniform();
         return p.of_a && p.line == 7 ? 1e12 : 0;
       }},
      {"large_values_meet_small_ones", false,
       [](Position p) {
         return std::ldexp(p.uniform(), static_cast<int>(p.at % 40) * (p.of_a ? 1 : -1));
       }},
      {"spread_exponents", false,
       [](Position p) {
         return std::ldexp(p.uniform(), static_cast<int>(60 * p.fraction(1)) - 30);
       }},
      {"a_permutation", false,
       [](Position p) { return p.of_a ? (p.at == p.line % p.k ? 1.0 : 0.0) : p.uniform(); }},
      {"triangular", false, [](Position p) { return p.of_a && p.at > p.line ? 0 : p.uniform(); }},
      {"one_term_decides", false, [](Position p) { return p.at == p.k - 1 ? 12.3 : p.uniform(); }},
  };
}

/// The sizes of these values suit FP16, but strict arithmetic is nearly exact on them. Only the
/// spot check can tell.
inline std::vector<SplitInput> inputs_that_favour_strict() {
  return {
      {"alternating_signs", false,
       [](Position p) { return (p.of_a && p.at % 2 == 1 ? -1 : 1) * (1 + p.uniform() / 100); }},
      {"differences_times_a_smooth_signal", false,
       [](Position p) {
         if (!p.of_a) return 2 + std::sin(static_cast<double>(p.at + 100 * p.line) / 100);
         return Position{true, p.line, p.at + 1, p.k}.uniform() - p.uniform();
       }},
      {"sines_of_the_index", false,
       [](Position p) {
         return std::sin(static_cast<double>((p.line * p.k + p.at) * (p.of_a ? 1 : 2)));
       }},
      {"a_tenth_times_ten", false, [](Position p) { return p.of_a ? 0.1 : 10; }},
      {"whole_numbers_whose_tails_meet", false,
       [](Position p) { return p.at % 256 == 0 ? 2049 : std::round(500 * p.uniform()); }},
  };
}

inline std::vector<SplitInput> split_inputs() {
  std::vector<SplitInput> all = ordinary_inputs();
  for (const SplitInput& input : awkward_inputs()) all.push_back(input);
  return all;
}

}  // namespace tilewright::test
