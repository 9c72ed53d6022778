// The host side of `wgmma`, and of the kernel that repacks its operands.
#include "kernels/gemm/detail/hopper/launch.hpp"
#include "kernels/gemm/detail/hopper/repack_arguments.cuh"
#include "kernels/gemm/detail/hopper/waves.hpp"
#include "kernels/gemm/variants.hpp"

namespace tilewright {
namespace {

constexpr int element_size = 2;

/// The shape of an operand's aligned copy, which is empty if TMA can load the operand in place.
/// Rows in scratch are aligned to 128 bytes, where TMA loads them fastest.
Matrix repacked(const Matrix& operand) {
  const Matrix stored = as_stored(operand);
  if (rows_aligned(stored, element_size)) return {};
  return {nullptr, stored.rows, stored.cols, round_up(stored.cols, box_cols)};
}

std::size_t bytes_of(const Matrix& copy) { return copy.rows * copy.stride * element_size; }

/// Allocates `copy` from the start of `scratch`, which shrinks to what is left.
Matrix take_from(Matrix& scratch, Matrix copy) {
  const std::size_t size = bytes_of(copy);
  copy.data = scratch.data;
  scratch = row_of_bytes(static_cast<std::byte*>(scratch.data) + size, scratch.cols - size);
  return copy;
}

/// If the operand needs a copy, this takes room for one, and makes the operand refer to it.
RepackParams redirect_to_copy(Matrix& operand, Matrix& scratch) {
  const Matrix copy = take_from(scratch, repacked(operand));
  if (elements(copy) == 0) return {};
  const RepackParams params = {as_stored(operand), copy};
  operand = operand.column_major ? transposed(copy) : copy;
  return params;
}

Index repacking_blocks(const RepackParams& operand) {
  return tile_count(operand.in, repack_rows, repack_cols);
}

Variant repacking_step() {
  return {.name = "repack",
          .summary = {},
          .file = "kernels/gemm/detail/hopper/repack.cuh",
          .parameters = {},
          .kernel = "gemm_repack",
          .geometry = [](const Config&, const RepackBoth& both, int) {
            return Geometry{repacking_blocks(both.a) + repacking_blocks(both.b), 256};
          }};
}

/// A thread's accumulators must fit its registers, of which three consumer warpgroups have fewer.
bool is_valid_tile(const Config& config, int /*bytes*/) {
  const Index rows = config["tile_m"];
  const Index cols = config["tile_n"];
  return rows % box_rows == 0 && cols % box_cols == 0 && rows <= 192 &&
         cols <= (rows == 192 ? 128 : 256) && config["cluster"] <= 2;
}

/// The GEMM kernel itself, whose launch depends on the tile.
Variant multiplying_step(const WaveShape& shape) {
  Variant step = wgmma_variant();
  step.launch = [shape](const GpuKernel& kernel, Geometry geometry, const GemmParams& x,
                        const DeviceInfo& device, Stream& stream) {
    // TMA stores whole chunks of 16 bytes.
    const bool by_tma = rows_aligned(x.c, element_size) && x.c.cols * element_size % 16 == 0;
    const Schedule schedule = schedule_of(shape, x, device.processors);
    const bool one_wave = schedule.tasks * shape.cluster <= usable_processors(device.processors);
    kernel.launch(stream, persistent(geometry, device),
                  TmaParams{.a = tensor_map(as_stored(x.a)),
                            .b = tensor_map(as_stored(x.b)),
                            .c = by_tma ? tensor_map(x.c, warp_rows) : TensorMap{},
                            .schedule = schedule,
                            .streams_a = one_wave || schedule.across == 1,
                            .streams_b = one_wave || schedule.down == 1,
                            .stores_by_tma = by_tma,
                            .params = x,
                            .partial_sums = x.scratch.data,
                            .ready = fresh_flag_value()});
  };
  return step;
}

Launch assemble_wgmma(const Assembly& assembly) {
  return
      [repack = assembly.load(repacking_step(), {}),
       multiply = assembly.load(multiplying_step(WaveShape::of(assembly.config)), assembly.config),
       shape = WaveShape::of(assembly.config),
       processors = assembly.device.processors](const GemmParams& given, Stream& stream) {
        GemmParams x = given;
        const RepackParams a = redirect_to_copy(x.a, x.scratch);
        const RepackParams b = redirect_to_copy(x.b, x.scratch);
        if (elements(a.in) + elements(b.in) > 0)
          repack(RepackBoth{a, b, static_cast<unsigned>(repacking_blocks(a))}, stream);
        x.slice_depth = plan_waves(shape, x, processors, x.scratch.cols).slice_depth;
        multiply(x, stream);
      };
}

}  // namespace

Variant wgmma_variant() {
  Variant variant = on_hopper(
      {.name = "wgmma",
       .summary = "multiplies on Hopper's tensor cores, straight from boxes that TMA fetches",
       .file = "kernels/gemm/wgmma.cuh",
       .parameters = {{"tile_m", {128, 192, 64}},
                      {"tile_n", {256, 192, 128, 64}},
                      {"cluster", {2, 1}}},
       .dtypes = {"bf16", "f16"},
       .constraint = is_valid_tile,
       .applies = [](const GemmParams& x, int) { return fits_tma(x); },
       .kernel = "gemm_wgmma",
       .assemble = assemble_wgmma});
  variant.other_files.push_back(repacking_step().file);
  variant.scratch = [](const Config& config, const GemmParams& x, int) {
    return ScratchNeed{bytes_of(repacked(x.a)) + bytes_of(repacked(x.b)),
                       partial_sums_bytes(WaveShape::of(config), x)};
  };
  return variant;
}

}  // namespace tilewright
