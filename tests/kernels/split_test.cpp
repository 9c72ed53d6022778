// Split arithmetic on a Hopper GPU: which path runs, and how its error compares with cuBLAS's.
#include <algorithm>
#include <iterator>
#include <numeric>

#include "kernels/gemm/detail/hopper/split_rule.cuh"
#include "kernels/gemm/detail/panel_carry.hpp"
#include "kernels/resident_gemm.hpp"
#include "kernels/split_inputs.hpp"
#include "support/cuda_graph.hpp"
#include "tilewright/gemm.hpp"

namespace tilewright::test {
namespace {

Config split_config() { return {"split", {{"tile_m", 128}, {"tile_n", 128}, {"cluster", 2}}}; }

class GpuSplit : public Gpu {
 protected:
  explicit GpuSplit(Index rows = 1500, Index cols = 1403, Index depth = 1027)
      : m(rows), n(cols), k(depth) {}

  void SetUp() override {
    Gpu::SetUp();
    if (IsSkipped()) return;
    if (describe_device(0).capability != 90) GTEST_SKIP() << "needs sm_90";
    gpu_ = open_device(describe_device(0));
    strict_.emplace(*gpu_, "f32", Config{"cublas"}, shapes_);
    doubles_.emplace(*gpu_, "f64", Config{"cublas"}, shapes_);
  }

  /// The storage of A or B, in which k is contiguous or not.
  std::vector<float> operand(const SplitInput& input, bool of_a, bool k_major) const {
    const Index lines = of_a ? m : n;
    std::vector<float> values(lines * k);
#pragma omp parallel for
    for (Index line = 0; line < lines; ++line) {
      for (Index at = 0; at < k; ++at) {
        values[k_major ? line * k + at : at * lines + line] =
            static_cast<float>(input.value({of_a, line, at, k}));
      }
    }
    return values;
  }

  /// The relative Frobenius error, after each row is scaled to the same norm so that all rows
  /// count.
  double error_of(const std::vector<float>& actual, const std::vector<double>& exact) const {
    std::vector<double> of_rows(m);
#pragma omp parallel for
    for (Index row = 0; row < m; ++row) {
      double errors = 0;
      double values = 0;
      for (Index i = row * n; i < (row + 1) * n; ++i) {
        errors += (actual[i] - exact[i]) * (actual[i] - exact[i]);
        values += exact[i] * exact[i];
      }
      if (errors != 0) of_rows[row] = errors / values;
    }
    // Equal results must have equal errors, so the order of this sum is fixed.
    return std::sqrt(std::accumulate(of_rows.begin(), of_rows.end(), 0.0) / m);
  }

  bool took_fp16(ResidentGemm<float>& split) const {
    const SplitScratch scratch(split.params());
    const auto found = split.read<OperandSummary>(scratch.summaries, 2);
    return suits_fp16(found[0], found[1], k, m * n) &&
           split.read<long long>(scratch.excess_error, 1)[0] <= 0;
  }

  /// Makes `a_` and `b_`, and multiplies them with cuBLAS as floats and as doubles.
  void prepare(const SplitInput& input) {
    a_ = operand(input, true, true);
    b_ = operand(input, false, false);
    strict_->write(gemm_a, a_);
    strict_->write(gemm_b, b_);
    strict_->enqueue();
    doubles_->write(gemm_a, {a_.begin(), a_.end()});
    doubles_->write(gemm_b, {b_.begin(), b_.end()});
    doubles_->enqueue();
    exact_ = doubles_->c();
    strict_error_ = error_of(strict_->c(), exact_);
  }

  // The graph is captured once, before there is any data. So the host cannot have made the
  // decision, and a wait for the GPU would have failed the capture.
  void expect_each_replay_to_decide_and_beat_cublas() {
    ResidentGemm<float> split(*gpu_, "f32split", split_config(), shapes_);
    const CudaGraph graph(split.stream().handle(), [&] { split.enqueue(); });
    std::vector<SplitInput> inputs = split_inputs();
    std::ranges::copy(inputs_that_favour_strict(), std::back_inserter(inputs));
    inputs.push_back(inputs.front());  // An earlier refusal must leave no trace.
    for (const SplitInput& input : inputs) {
      prepare(input);
      split.write(gemm_a, a_);
      split.write(gemm_b, b_);
      graph.launch(split.stream().handle());
      EXPECT_LE(error_of(split.c(), exact_), strict_error_) << input;
      EXPECT_EQ(took_fp16(split), input.suits_fp16) << input;
    }
  }

  double streamed_error(std::size_t limit, std::string_view variant) const {
    Context context({.device = 0, .memory_limit = limit, .own_kernels_only = true});
    std::vector<float> c(m * n, NAN);
    const tilewright::Run run = gemm(context, {a_.data(), m, k}, {b_.data(), k, n},
                                     {c.data(), m, n}, {.math = Math::split});
    EXPECT_EQ(run.variant, variant);
    EXPECT_LE(run.peak_bytes, limit);
    return error_of(c, exact_);
  }

  const Index m;
  const Index n;
  const Index k;
  const GemmParams shapes_ = {dense(m, k), dense(k, n), dense(m, n)};
  std::unique_ptr<Device> gpu_;
  std::optional<ResidentGemm<float>> strict_;
  std::optional<ResidentGemm<double>> doubles_;
  std::vector<float> a_;
  std::vector<float> b_;
  std::vector<double> exact_;
  double strict_error_ = 0;
};

TEST_F(GpuSplit, DecidesAtEachReplayOfAGraphAndErrsNoMoreThanCublas) {
  expect_each_replay_to_decide_and_beat_cublas();
}

/// About the least work that `split` takes on, where cuBLAS cuts k too.
class GpuSplitOfASmallC : public GpuSplit {
 protected:
  GpuSplitOfASmallC() : GpuSplit(520, 450, 7300) {}
};

TEST_F(GpuSplitOfASmallC, DecidesAtEachReplayOfAGraphAndErrsNoMoreThanCublas) {
  expect_each_replay_to_decide_and_beat_cublas();
}

class GpuSplitInLongBatches : public GpuSplit {
 protected:
  GpuSplitInLongBatches() : GpuSplit(3073, 3075, 2050) {}
};

TEST_F(GpuSplitInLongBatches, DecidesAtEachReplayOfAGraphAndErrsNoMoreThanCublas) {
  ASSERT_TRUE(has_long_batches(shapes_));
  expect_each_replay_to_decide_and_beat_cublas();
}

TEST_F(GpuSplit, ErrsNoMoreThanCublasWithNoRoomForScratch) {
  Context context({.device = 0, .memory_limit = mib, .own_kernels_only = true});
  prepare(ordinary_inputs()[0]);
  ResidentGemm<float> memory(*gpu_, "f32split", split_config(), shapes_);
  memory.write(gemm_a, a_);
  memory.write(gemm_b, b_);
  const GemmParams x = memory.params();
  gemm(context, typed<const float>(x.a), typed<const float>(x.b), typed<float>(x.c),
       {.math = Math::split});
  EXPECT_LE(error_of(memory.c(), exact_), strict_error_);
}

TEST_F(GpuSplit, ScalesAndDecidesAlikeForTransposedOperands) {
  ResidentGemm<float> split(*gpu_, "f32split", split_config(),
                            {transposed(dense(k, m)), transposed(dense(n, k)), dense(m, n)});
  for (const SplitInput& input :
       {ordinary_inputs()[3], awkward_inputs()[4], inputs_that_favour_strict()[1]}) {
    prepare(input);
    split.write(gemm_a, operand(input, true, false));
    split.write(gemm_b, operand(input, false, true));
    split.enqueue();
    EXPECT_LE(error_of(split.c(), exact_), strict_error_) << input;
    EXPECT_EQ(took_fp16(split), input.suits_fp16) << input;
  }
}

TEST_F(GpuSplit, SpreadsAnInfinityAndANanAsStrictArithmeticDoes) {
  prepare({"", false, [](Position p) -> double {
             if (p.line == 3 && p.at == (p.of_a ? 100 : 200)) return p.of_a ? INFINITY : NAN;
             return p.at == 100 && p.line % 5 == 0 ? 0 : p.uniform();
           }});
  ResidentGemm<float> split(*gpu_, "f32split", split_config(), shapes_);
  split.write(gemm_a, a_);
  split.write(gemm_b, b_);
  split.enqueue();
  const auto agree = [](float ours, float strict) {
    return std::isnan(strict) ? std::isnan(ours) : ours == strict || std::abs(ours - strict) < 1e-3;
  };
  EXPECT_TRUE(std::ranges::equal(split.c(), strict_->c(), agree));
}

TEST_F(GpuSplit, StreamsFromTheHostWithinItsLimitAndErrsNoMoreThanCublas) {
  for (const SplitInput& input : split_inputs()) {
    prepare(input);
    // Its last panel decides the result, which is then rounded twice.
    const double allowed = input.name == "one_term_decides" ? 0.55e-7 : strict_error_;
    EXPECT_LE(streamed_error(12 * mib, "split"), allowed) << input;
  }
}

/// cuBLAS cuts k finely here, while a small limit makes about a thousand panels.
class GpuSplitOfATinyC : public GpuSplit {
 protected:
  GpuSplitOfATinyC() : GpuSplit(60, 50, 16'000) {}
};

TEST_F(GpuSplitOfATinyC, StreamsInShallowPanelsAndErrsNoMoreThanCublas) {
  for (const SplitInput& input : ordinary_inputs()) {
    prepare(input);
    EXPECT_LE(streamed_error(64 * kib, "widened"), strict_error_) << input;
  }
}

class GpuSplitOfAHugeC : public GpuSplit {
 protected:
  GpuSplitOfAHugeC() : GpuSplit(16385, 16387, 2050) {}
};

// If cuBLAS cut k in two, each half would be exact, and its error that of one rounding: 0.3e-7.
TEST_F(GpuSplitOfAHugeC, NeedsNoCarryBecauseCublasSumsKInOneRun) {
  ASSERT_GE(m * n, least_c_without_carry);
  prepare({"", true, [](Position p) { return p.whole(1.5); }});
  EXPECT_GT(strict_error_, 2e-7);
}

}  // namespace
}  // namespace tilewright::test
