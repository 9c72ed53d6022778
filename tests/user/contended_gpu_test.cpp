// Tuning while another process keeps the GPU busy. The tests' own process is that other one, since
// the tuner's kernels run in its worker.
#include <thread>

#include "kernels/resident_gemm.hpp"
#include "support/user_tuning.hpp"

namespace tilewright::test {
namespace {

class Contended : public UserTuning {};
INSTANTIATE_TEST_SUITE_P(Gpu, Contended, testing::Values(0));

TEST_P(Contended, AFinalistStillRunsOftenEnoughForARareFaultToShow) {
  use_kernel("y[i] = V == 2 && i == 5 && ++launches % 150 == 0 ? 0 : 2 * x[i];", "[1, 2]",
             "__device__ unsigned launches;");
  const auto gpu = open_device(device());
  const Matrix square = dense(2048, 2048);
  ResidentGemm<float> load(*gpu, "f32", Config{"cublas"}, {square, square, square});
  const std::jthread neighbour([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (int launch = 0; launch < 100; ++launch) load.enqueue();
      load.stream().synchronize();
    }
  });

  const Outcome outcome = tune();
  EXPECT_EQ(winner(outcome), 1);
  EXPECT_THAT(verdict(outcome, 2), HasSubstr("y[5] is 0"));
}

}  // namespace
}  // namespace tilewright::test
