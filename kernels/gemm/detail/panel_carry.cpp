#include "kernels/gemm/detail/panel_carry.hpp"

#include "kernels/gemm/detail/panel_total.cuh"

namespace tilewright {
namespace {

constexpr Index threads = 256;
constexpr Index items = 4;  // Elements for each thread.

Variant carry_step(bool on_gpu) {
  Variant step = {.name = "panel_carry",
                  .summary = {},
                  .file = "kernels/gemm/detail/panel_carry.cuh",
                  .parameters = {{"threads", {threads}}, {"items", {items}}}};
  if (on_gpu) {
    step.kernel = "gemm_panel_carry";
    step.geometry = [](const Config&, const GemmParams& x, int) {
      return Geometry{divide_up(elements(x.c), threads * items), threads};
    };
  } else {
    step.run_on_host = [](const Config&, const GemmParams& x, int) { carry_on_host(x); };
  }
  return step;
}

}  // namespace

Launch with_panel_carry(const Assembly& assembly, bool on_gpu, Launch multiply) {
  const Config config = {"panel_carry", {{"threads", threads}, {"items", items}}};
  return [multiply = std::move(multiply), carry = assembly.load(carry_step(on_gpu), config)](
             const GemmParams& x, Stream& stream) {
    // To a GEMM kernel, sums would be the partial sums of split-K.
    multiply(GemmParams{x.a, x.b, x.c, x.alpha, x.beta, x.scratch}, stream);
    if (x.reads_sums || x.writes_sums) carry(x, stream);
  };
}

void carry_on_host(const GemmParams& step) {
#pragma omp parallel for if (elements(step.c) > 65536)
  for (Index row = 0; row < step.c.rows; ++row) {
    for (Index col = 0; col < step.c.cols; ++col)
      PanelTotal::load(step, row, col).store(step, row, col);
  }
}

}  // namespace tilewright
