// The launches of a GPU for the panels of split arithmetic, through NVRTC and on the CPU.
#include "device/compiler.hpp"
#include "emulator/emulated_kernel.hpp"
#include "emulator/twins.hpp"
#include "kernels/exercise.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/split_inputs.hpp"
#include "support/support.hpp"

namespace tilewright::test {
namespace {

Problem streamed() { return parse_problem("gemm/f32split/99x99x999/pinned"); }

Config widened() {
  return {"widened",
          {{"tile_m", 64},
           {"tile_n", 64},
           {"depth", 16},
           {"stages", 3},
           {"streams", 1},
           {"chunk", 16}}};
}

TEST(PanelCarryKernel, CompilesForEachArchitectureWithNoSpills) {
  const KernelSource source = gemm_operation().dry_run(streamed(), widened()).kernels.back();
  for (const int capability : {75, 86, 90}) {
    const Cubin cubin = compile(source, capability);
    EXPECT_THAT(cubin.code, HasSubstr("gemm_panel_carry"));
    EXPECT_EQ(cubin.spill_bytes, 0);
  }
}

TEST(EmulatedPanelCarry, RoundsWholeTotalsOnceAndStaysInBounds) {
  const auto load = [](const Variant& step, const Config& values) -> Launch {
    return [kernel = EmulatedKernel(with_twins(gemm_operation().source(step, values, streamed()))),
            geometry_of = step.geometry, values](const KernelParams& params, Stream&) {
      kernel.launch(geometry_of(values, params, sizeof(float)), params.bytes().data());
    };
  };
  const Launch launch = gemm_operation().assemble(
      {widened(), GemmParams{}, "f32split", server_sm90(), load, true}, {});
  const auto cpu = open_cpu(describe_device(cpu_device));

  constexpr Index k = 256;
  constexpr Index depth = 16;
  for (const auto& [m, n] : {std::pair{1, 1}, {1030, 1}, {37, 61}}) {
    HostMatrix a = whole_operand(true, m, k, 5);
    HostMatrix b = whole_operand(false, n, k, 5);
    HostMatrix c(m, n, sizeof(float), 3);
    HostMatrix coarse(m, n, 2, 5);
    const HostMatrix expected = multiplied_into<float>(c, a, b, 1, 0);
    for (Index front = 0; front < k; front += depth) {
      launch(GemmParams{.a = {&a.at<float>(0, front), m, depth, k},
                        .b = {&b.at<float>(front, 0), depth, n, n},
                        .c = c.matrix(),
                        .beta = front == 0 ? 0.0 : 1.0,
                        .sums = coarse.matrix(),
                        .reads_sums = front > 0,
                        .writes_sums = front + depth < k},
             cpu->callers_stream(nullptr));
    }
    EXPECT_TRUE(same_numbers<float>(c, expected)) << m << "x" << n;
  }
}

}  // namespace
}  // namespace tilewright::test
