// The host side of `split`. It enqueues the same kernels whatever the data, so it never waits for
// the GPU, and a CUDA graph that has captured it decides anew at each replay. Each kernel after
// the first is launched early, as dependent_launch.cuh explains.
#include <algorithm>

#include "kernels/gemm/detail/hopper/launch.hpp"
#include "kernels/gemm/detail/hopper/split_rule.cuh"
#include "kernels/gemm/detail/hopper/waves.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

Geometry pass_over_operands(const GemmParams& x, Index other_blocks) {
  return {other_blocks + divide_up(patch_count(x.a) + patch_count(x.b), patches_per_block),
          patches_per_block * warp_size};
}

Variant operand_pass(const std::string& name) {
  return {
      .name = name,
      .summary = {},
      .file = "kernels/gemm/detail/hopper/" + name + ".cuh",
      .parameters = {},
      .kernel = "gemm_" + name,
      .geometry = [](const Config&, const GemmParams& x, int) { return pass_over_operands(x, 0); }};
}

Variant splitting_step() {
  Variant step = operand_pass("operand_split");
  step.geometry = [](const Config&, const GemmParams& x, int) {
    Geometry geometry = pass_over_operands(x, spot_check_blocks);
    geometry.shared_bytes = spot_check_shared_bytes;
    return geometry;
  };
  step.launch = launch_early;
  return step;
}

Variant summary_step() {
  return {.name = "line_summary",
          .summary = {},
          .file = "kernels/gemm/detail/hopper/line_summary.cuh",
          .parameters = {},
          .kernel = "gemm_line_summary",
          .geometry =
              [](const Config&, const GemmParams& x, int) {
                return Geometry{divide_up(x.c.rows, 256) + divide_up(x.c.cols, 256), 256};
              },
          .launch = launch_early};
}

Variant multiplying_step(const WaveShape& shape) {
  Variant step = split_variant();
  step.launch = [shape](const GpuKernel& kernel, Geometry geometry, const GemmParams& x,
                        const DeviceInfo& device, Stream& stream) {
    const SplitScratch scratch(x);
    kernel.launch_early(
        stream, persistent(geometry, device),
        TmaParams{.a = tensor_map(scratch.a.pieces),
                  .b = tensor_map(scratch.b.pieces),
                  .c = {},
                  .schedule = schedule_of(shape, x, device.processors),
                  .params = x,
                  .partial_sums = static_cast<std::byte*>(x.scratch.data) + scratch.bytes,
                  .ready = fresh_flag_value()});
  };
  return step;
}

Config fallback_config() {
  return {"widened", {{"tile_m", 64}, {"tile_n", 128}, {"depth", 16}, {"stages", 3}}};
}

Variant fallback_step() {
  Variant step = widened_variant();
  step.file = "kernels/gemm/detail/hopper/split_fallback.cuh";
  step.kernel = "gemm_split_fallback";
  step.launch = [](const GpuKernel& kernel, Geometry geometry, const GemmParams& x,
                   const DeviceInfo& device, Stream& stream) {
    constexpr Index resident_blocks = 2;
    geometry.blocks = std::min<Index>(geometry.blocks, resident_blocks * device.processors);
    kernel.launch_early(stream, geometry, x);
  };
  return step;
}

/// A thin C never repays splitting the operands. On a small one, split arithmetic is faster and
/// more accurate than strict only if k is deep.
bool applies(const GemmParams& x, int /*element_bytes*/) {
  return fits_tma(x) && std::min(x.c.rows, x.c.cols) > 256 &&
         (elements(x.c) >= small_c_elements || strict_run(x.a.cols, elements(x.c)) >= 1024);
}

Launch assemble_split(const Assembly& assembly) {
  return
      [find_maxima = assembly.load(operand_pass("line_maxima"), {}),
       split = assembly.load(splitting_step(), {}), summarise = assembly.load(summary_step(), {}),
       multiply = assembly.load(multiplying_step(WaveShape::of(assembly.config)), assembly.config),
       fall_back = assembly.load(fallback_step(), fallback_config()),
       shape = WaveShape::of(assembly.config),
       processors = assembly.device.processors](const GemmParams& x, Stream& stream) {
        const SplitScratch scratch(x);
        stream.fill(x.scratch.data, 0, scratch.zeroed_bytes);
        find_maxima(x, stream);
        split(x, stream);
        summarise(x, stream);

        // Exactly one of these two finds that the data is for it.
        GemmParams sliced = x;
        sliced.slice_depth =
            plan_waves(shape, x, processors, x.scratch.cols - scratch.bytes).slice_depth;
        multiply(sliced, stream);
        fall_back(x, stream);
      };
}

}  // namespace

Variant split_variant() {
  Variant variant = on_hopper(
      {.name = "split",
       .summary = "multiplies floats on Hopper's FP16 tensor cores, each as a head plus a tail",
       .file = "kernels/gemm/split.cuh",
       .parameters = {{"tile_m", {128}}, {"tile_n", {128}}, {"cluster", {2, 1}}},
       .dtypes = {"f32split"},
       .constraint =
           [](const Config& config, int) {
             // A thread keeps three sets of accumulators, which must fit its registers.
             return config["tile_m"] == 128 && config["tile_n"] == 128 && config["cluster"] <= 2;
           },
       .applies = applies,
       .kernel = "gemm_split",
       .assemble = assemble_split});
  for (const Variant& step :
       {operand_pass("line_maxima"), splitting_step(), summary_step(), fallback_step()})
    variant.other_files.push_back(step.file);
  variant.scratch = [](const Config& config, const GemmParams& x, int) {
    return ScratchNeed{static_cast<std::size_t>(SplitScratch(x).bytes),
                       partial_sums_bytes(WaveShape::of(config), x)};
  };
  return variant;
}

}  // namespace tilewright
