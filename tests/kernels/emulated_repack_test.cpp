// The launch that aligns the operands of `wgmma`, through NVRTC and on the CPU.
#include <Eigen/Core>

#include "device/compiler.hpp"
#include "emulator/emulated_kernel.hpp"
#include "emulator/twins.hpp"
#include "kernels/exercise.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

using Real = Eigen::half;

Problem problem() { return parse_problem("gemm/f16/99x99x99/device"); }

Config wgmma() { return {"wgmma", {{"tile_m", 64}, {"tile_n", 64}, {"cluster", 1}}}; }

TEST(RepackKernel, CompilesWithNoSpills) {
  const Cubin cubin = compile(gemm_operation().dry_run(problem(), wgmma()).kernels.front(), 90);
  EXPECT_THAT(cubin.code, HasSubstr("gemm_repack"));
  EXPECT_EQ(cubin.spill_bytes, 0);
}

void expect_aligned_copy(const Matrix& copy, const Matrix& operand) {
  EXPECT_TRUE(rows_aligned(copy, sizeof(Real)));
  const auto row_of = [](const Matrix& matrix, Index row) {
    return std::span(static_cast<const std::uint16_t*>(matrix.data) + row * matrix.stride,
                     matrix.cols);
  };
  for (Index row = 0; row < operand.rows; ++row)
    ASSERT_TRUE(std::ranges::equal(row_of(copy, row), row_of(operand, row))) << row;
}

TEST(EmulatedRepack, AlignsEitherOperandOrBothInOneLaunch) {
  int launches = 0;
  GemmParams multiplied;
  const auto load = [&](const Variant& step, const Config& values) -> Launch {
    if (step.name == "wgmma") return [&](const GemmParams& x, Stream&) { multiplied = x; };
    return [kernel = EmulatedKernel(with_twins(gemm_operation().source(step, values, problem()))),
            geometry_of = step.geometry, values, &launches](const KernelParams& params, Stream&) {
      kernel.launch(geometry_of(values, params, sizeof(Real)), params.bytes().data());
      ++launches;
    };
  };
  const Launch launch =
      gemm_operation().assemble({wgmma(), GemmParams{}, "f16", server_sm90(), load, false}, {});
  const auto cpu = open_cpu(describe_device(cpu_device));

  constexpr Index m = 37;
  for (const auto& [n, k] : {std::pair{264, 264}, {264, 259}, {261, 264}, {261, 259}}) {
    HostMatrix a(m, k, sizeof(Real), 0);
    HostMatrix b(k, n, sizeof(Real), 0);
    a.fill_whole_numbers<Real>(1);
    b.fill_whole_numbers<Real>(2);
    GemmParams x = {a.matrix(), b.matrix(), dense(m, n)};
    const std::size_t bytes =
        gemm_operation().variant("wgmma").scratch_for(wgmma(), x, sizeof(Real)).within(0);
    const Memory scratch = cpu->allocate(bytes, Place::device);
    x.scratch = row_of_bytes(scratch.get(), bytes);

    launches = 0;
    launch(x, cpu->callers_stream(nullptr));
    EXPECT_EQ(launches, n % 8 == 0 && k % 8 == 0 ? 0 : 1);
    expect_aligned_copy(multiplied.a, x.a);
    expect_aligned_copy(multiplied.b, x.b);
  }
}

}  // namespace
}  // namespace tilewright::test
