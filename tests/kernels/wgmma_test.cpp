// The TMA epilogue and the fused split-K of `wgmma`, on shapes with more than one wave.
#include <Eigen/Core>

#include "kernels/gemm/detail/hopper/waves.hpp"
#include "kernels/resident_gemm.hpp"
#include "runtime/core/random_bits.hpp"
#include "support/cuda_graph.hpp"

namespace tilewright::test {
namespace {

using Real = Eigen::half;

Config wgmma(std::int64_t rows, std::int64_t cols, std::int64_t cluster) {
  return {"wgmma", {{"tile_m", rows}, {"tile_n", cols}, {"cluster", cluster}}};
}

/// Operands from {-1, 0, 1}, whose sums f16 holds exactly. They repeat every `period` rows of A and
/// columns of B, which is a prime, so the host needs to multiply only one corner.
class Periodic {
 public:
  static constexpr Index period = 13;

  Periodic(const GemmParams& shapes, std::uint64_t seed) : x_(shapes), seed_(seed) {
    for (Index i = 0; i < period * period; ++i) {
      for (Index at = 0; at < x_.a.cols; ++at)
        corner_[i] += value(0, i / period, at) * value(1, i % period, at);
    }
  }

  void write_to(ResidentGemm<Real>& gemm) const {
    gemm.write(gemm_a, storage(x_.a, [&](Index row, Index at) { return value(0, row, at); }));
    gemm.write(gemm_b, storage(x_.b, [&](Index at, Index col) { return value(1, col, at); }));
    gemm.write(gemm_c, storage(x_.c, [](Index, Index) { return old_value; }));
  }

  /// Whether all of C is right, and its gaps are untouched.
  bool is_result(const std::vector<Real>& c) const {
    const std::vector<Real> expected = storage(x_.c, [&](Index row, Index col) {
      return x_.alpha * corner_[row % period * period + col % period] + x_.beta * old_value;
    });
    Index wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (std::size_t i = 0; i < c.size(); ++i) wrong += c[i] != expected[i] ? 1 : 0;
    return wrong == 0;
  }

 private:
  static constexpr double old_value = 77;

  double value(int operand, Index line, Index at) const {
    return static_cast<double>(random_bits(2 * seed_ + operand, at * period + line % period) % 3) -
           1;
  }

  template <class Function>
  static std::vector<Real> storage(const Matrix& matrix, const Function& value_at) {
    std::vector<Real> values(matrix.rows * matrix.stride, Real(old_value));
#pragma omp parallel for
    for (Index row = 0; row < matrix.rows; ++row) {
      for (Index col = 0; col < matrix.cols; ++col)
        values[row * matrix.stride + col] = Real(value_at(row, col));
    }
    return values;
  }

  GemmParams x_;
  std::uint64_t seed_;
  std::array<double, period * period> corner_{};
};

class GpuWgmma : public Gpu {
 protected:
  void SetUp() override {
    Gpu::SetUp();
    if (IsSkipped()) return;
    if (describe_device(0).capability != 90) GTEST_SKIP() << "needs sm_90";
    gpu_ = open_device(describe_device(0));
  }

  std::unique_ptr<Device> gpu_;
};

TEST_F(GpuWgmma, StoresEachTileDuringTheNextAndLeavesTheGapsOfC) {
  // With one step of k, all boxes of a tile are stored at once. With five, one in each step.
  // An odd stride is out of TMA's reach.
  for (const auto& [k, stride] : {std::pair(40, 2136), {264, 2136}, {264, 2137}}) {
    const GemmParams shapes = {dense(2300, k), dense(k, 2120), {nullptr, 2300, 2120, stride}, -2};
    const Periodic data(shapes, 1);
    for (const Config& config : {wgmma(128, 256, 2), wgmma(128, 192, 2), wgmma(64, 64, 1)}) {
      ResidentGemm<Real> gemm(*gpu_, "f16", config, shapes);
      data.write_to(gemm);
      gemm.enqueue();
      EXPECT_TRUE(data.is_result(gemm.c()))
          << to_string(config) << ", k " << k << ", stride " << stride;
    }
  }
}

TEST_F(GpuWgmma, SplitsKInTheLastWaveAlsoWhenAGraphReplaysItOnOtherData) {
  struct Case {
    Config config;
    GemmParams shapes;
  };
  // A few tiles more than one wave, which are stored by TMA, and a tree of several levels that ends
  // in the direct epilogue.
  const Index tall = 64 * (gpu_->info().processors / 12 * 2 + 2) - 3;
  for (const auto& [config, shapes] :
       {Case{wgmma(64, 128, 2), {dense(tall, 4104), dense(4104, 760), dense(tall, 760)}},
        Case{wgmma(64, 64, 1), {dense(70, 40'000), dense(40'000, 50), dense(70, 50), 1, -1}}}) {
    ASSERT_GT(plan_waves(WaveShape::of(config), shapes, gpu_->info().processors, gib).slice_depth,
              0);
    ResidentGemm<Real> gemm(*gpu_, "f16", config, shapes);
    const CudaGraph graph(gemm.stream().handle(), [&] { gemm.enqueue(); });
    for (const int seed : {1, 2}) {
      const Periodic data(shapes, seed);
      data.write_to(gemm);
      graph.launch(gemm.stream().handle());
      EXPECT_TRUE(data.is_result(gemm.c())) << to_string(config) << " in replay " << seed;
    }
  }
}

}  // namespace
}  // namespace tilewright::test
