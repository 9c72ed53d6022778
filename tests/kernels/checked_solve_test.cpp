// Which factors need their results checked, and that check on device memory.
#include <cmath>

#include "io/matrix_market.hpp"
#include "kernels/solve/detail/refine.hpp"
#include "kernels/solve_cases.hpp"
#include "support/cuda_graph.hpp"
#include "support/own_process.hpp"

namespace tilewright::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;
using Vector = std::vector<double>;

/// Each unknown is b's element less three times the next one, so rounding can grow by 3^(size - 1).
Entries amplifier(int size) {
  Entries matrix = {{0, 0, 1}};
  for (int j = 1; j < size; ++j) matrix.insert(matrix.end(), {{j, j, 1}, {j - 1, j, 3}});
  return matrix;
}

// [1e-12 1; 1 1] is well conditioned, and these are its factors without pivoting.
const Entries grown_table = {{0, 0, 1e-12}, {0, 1, 1}, {1, 0, 1e12}, {1, 1, 1 - 1e12}};
const Entries grown_matrix = {{0, 0, 1e-12}, {0, 1, 1}, {1, 0, 1}, {1, 1, 1}};

TEST(BoundOfAnySolve, IsAboveTheErrorOfEachRightHandSide) {
  const auto expect_bounded = [](const Entries& matrix, const sparse::Lu& lu) {
    const double bound = sparse::ForwardError::of_any_solve(lu);
    double worst = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
      const Vector exact = random_numbers(lu.size(), seed);
      const Vector x = sparse::solve_by_columns(lu, product_of(matrix, exact));
      double error = 0;
      double size = 0;
      for (int i = 0; i < lu.size(); ++i) {
        error = std::max(error, std::abs(x[i] - exact[i]));
        size = std::max(size, std::abs(x[i]));
      }
      worst = std::max(worst, error / size);
    }
    EXPECT_GT(bound, worst);
    EXPECT_LT(bound, 1e4 * worst);
  };
  expect_bounded(amplifier(20), sparse::factor(20, amplifier(20)));
  expect_bounded(hollow_matrix(40, 1), sparse::factor(40, hollow_matrix(40, 1)));
  expect_bounded(grown_matrix, sparse::lu_of_table(2, grown_table, TableForm::lu));
}

TEST(CheckedFactors, AreThoseWithABadConditionGrowthOrScale) {
  EXPECT_FALSE(Factors::of_matrix(10, amplifier(10)).checks_results());
  EXPECT_TRUE(Factors::of_matrix(60, amplifier(60)).checks_results());
  EXPECT_FALSE(Factors::of_matrix(60, amplifier(60), {.allow_inaccurate = true}).checks_results());
  EXPECT_FALSE(Factors::of_matrix(2, grown_matrix).checks_results());
  EXPECT_TRUE(Factors::of_table(2, grown_table).checks_results());
  EXPECT_TRUE(Factors::of_matrix(1, Entries{{0, 0, 1e200}}).checks_results());
}

TEST(CheckedFactors, PowerGridsNeedNoCheck) {
  EXPECT_FALSE(Factors::of_matrix(40'000, sparse::grid_network(40'000)).checks_results());
  if (test_data().empty()) GTEST_SKIP() << "needs TILEWRIGHT_TEST_DATA";
  for (const char* file : {"case2869pegase_B.mtx", "case6468rte_B.mtx"}) {
    const MarketMatrix grid = read_matrix_market(test_data() / "power" / file);
    EXPECT_FALSE(Factors::of_matrix(grid.rows, grid.entries).checks_results()) << file;
  }
}

/// Numbers in the memory of GPU 0, and a stream that they are copied on.
class OnDevice {
 public:
  OnDevice(Device& device, Stream& stream, const Vector& values)
      : stream_(stream),
        count_(values.size()),
        memory_(device.allocate(count_ * sizeof(double), Place::device)) {
    stream_.copy({data(), values.data(), count_ * sizeof(double)});
    stream_.synchronize();
  }

  double* data() const { return reinterpret_cast<double*>(memory_.get()); }
  Vector read() const {
    Vector values(count_);
    stream_.copy({values.data(), data(), count_ * sizeof(double)});
    stream_.synchronize();
    return values;
  }

 private:
  Stream& stream_;
  std::size_t count_;
  Memory memory_;
};

// The mock's solve kernels compute nothing, so there refinement has to find all of X.
void expect_a_right_result_or_an_error() {
  constexpr int size = 60;
  const auto device = open_device(describe_device(0));
  const auto stream = device->create_stream("test");
  Context context({.device = 0});
  const Factors factors = Factors::of_matrix(size, amplifier(size));
  const auto solved = [&](const Vector& right, OptionalStream on) {
    const OnDevice b(*device, *stream, right);
    const OnDevice x(*device, *stream, Vector(size));
    solve(context, factors, {b.data(), size, 1}, {x.data(), size, 1}, {.stream = on});
    return x.read();
  };
  Vector last(size);
  last.back() = 1;
  const Vector cancelling = product_of(amplifier(size), random_numbers(size, 1));
  for (const OptionalStream on : {OptionalStream(), OptionalStream(stream->handle())}) {
    EXPECT_NEAR(solved(last, on)[0] / std::pow(-3.0, size - 1), 1, 1e-12);
    EXPECT_THAT(refusal<Error>([&] { solved(cancelling, on); }), HasSubstr("ill-conditioned"));
  }
}

void expect_a_refusal_that_leaves_the_capture_intact() {
  const auto device = open_device(describe_device(0));
  const auto stream = device->create_stream("test");
  Context context({.device = 0});
  const OnDevice b(*device, *stream, Vector(60, 1));
  const OnDevice x(*device, *stream, Vector(60));
  const auto call = [&](const Factors& factors) {
    solve(context, factors, {b.data(), 60, 1}, {x.data(), 60, 1}, {.stream = stream->handle()});
  };
  const Factors checked = Factors::of_matrix(60, amplifier(60));
  const Factors unchecked = Factors::of_matrix(60, amplifier(60), {.allow_inaccurate = true});
  call(unchecked);
  stream->synchronize();
  const CudaGraph graph(stream->handle(), [&] {
    EXPECT_THAT(refusal([&] { call(checked); }), HasSubstr("must be checked on the host"));
    call(unchecked);
  });
}

/// Five vectors in panels of two, in both orders, with gaps, and with B on either side.
void expect_each_panel_refined() {
  const auto device = open_device(describe_device(0));
  const auto stream = device->create_stream("test");
  const DeviceScope scope(device->info());
  const sparse::Lu lu = sparse::lu_of_table(2, grown_table, TableForm::lu);
  const std::optional matrix = sparse::columns_of(2, grown_matrix, "");
  for (const bool column_major : {false, true}) {
    const auto view = [&](double* data) { return Matrix{data, 2, 5, 7, column_major}; };
    Vector right(35, -1);
    Vector rough = right;
    Vector exact = right;
    for (Index col = 0; col < 5; ++col) {
      const Vector x = random_numbers(2, col);
      for (Index row = 0; row < 2; ++row) {
        const Index at = offset_of(view(nullptr), row, col);
        right[at] = product_of(grown_matrix, x)[row];
        rough[at] = x[row] + 1e-3;
        exact[at] = x[row];
      }
    }
    const OnDevice b(*device, *stream, right);
    for (double* const b_data : {b.data(), right.data()}) {
      const OnDevice x(*device, *stream, rough);
      EXPECT_LT(detail::refine_on_host(sparse::ForwardError(lu, matrix), view(b_data),
                                       view(x.data()), *device, *stream, 4 * sizeof(double)),
                1e-13);
      EXPECT_THAT(x.read(), Pointwise(DoubleNear(1e-14), exact));
    }
  }
}

TEST(MockCheckedSolve, OnDeviceMemoryIsRightOrAnError) {
  if (in_own_process(with_mock_cuda())) expect_a_right_result_or_an_error();
}
TEST(MockCheckedSolve, IsRefusedInACapture) {
  if (in_own_process(with_mock_cuda())) expect_a_refusal_that_leaves_the_capture_intact();
}
TEST(MockCheckedSolve, RefinesEachPanel) {
  if (in_own_process(with_mock_cuda())) expect_each_panel_refined();
}

using GpuCheckedSolve = Gpu;

TEST_F(GpuCheckedSolve, OnDeviceMemoryIsRightOrAnError) { expect_a_right_result_or_an_error(); }
TEST_F(GpuCheckedSolve, IsRefusedInACapture) { expect_a_refusal_that_leaves_the_capture_intact(); }
TEST_F(GpuCheckedSolve, RefinesEachPanel) { expect_each_panel_refined(); }

}  // namespace
}  // namespace tilewright::test
