#include "kernels/transpose/variants.hpp"

#include <algorithm>

#include "kernels/transpose/detail/rectangle/plan.hpp"

namespace tilewright {
namespace {

constexpr const char* plan_file = "kernels/transpose/detail/rectangle/plan.cpp";

/// In place, `out` has the shape of the result.
RectanglePlan plan_for(const Config& config, const TransposeParams& params, int bytes) {
  return {params.out.cols, params.out.rows, bytes, config["parts"]};
}

Geometry warp_per_slice(Index tasks, const Matrix& pieces, int bytes) {
  const Index units = pieces.cols * bytes / unit_bytes(pieces, bytes);
  return {tasks * divide_up(units, warp_size), warp_size};
}

struct Launches {
  Launch transpose;
  Launch save;
  Launch move;
};

Launch run_plan(const Assembly& assembly, const Launches& launches) {
  const int bytes = element_bytes(assembly.dtype);
  const RectanglePlan plan = plan_for(assembly.config, assembly.shapes, bytes);
  return [launches, bytes, pieces = plan.pieces(), steps = plan.steps()](
             const TransposeParams& params, Stream& stream) {
    const auto located = [&](const Region& region) {
      auto* const base =
          static_cast<std::byte*>((region.in_scratch ? params.scratch : params.out).data);
      return Matrix{base + region.offset * bytes, region.rows, region.cols, region.stride};
    };
    for (const SlabStep& step : steps) {
      const Matrix from = located(step.from);
      const Matrix to = located(step.to);
      if (step.kind == SlabStep::transpose) {
        launches.transpose(TransposeParams{from, to}, stream);
      } else if (step.kind == SlabStep::permute) {
        PiecesParams moved = {from, to, pieces};
        moved.pieces.saved = static_cast<unsigned>(to.rows);
        launches.save(moved, stream);
        launches.move(moved, stream);
      } else {
        stream.copy({.to = to.data,
                     .from = from.data,
                     .row_bytes = static_cast<std::size_t>(from.cols * bytes),
                     .rows = static_cast<std::size_t>(from.rows),
                     .to_pitch = static_cast<std::size_t>(to.stride * bytes),
                     .from_pitch = static_cast<std::size_t>(from.stride * bytes)});
      }
    }
  };
}

/// Chooses the kernel that transposes a slab. Each takes any alignment, and any length.
Launch load_slab_transpose(const Assembly& assembly) {
  const TransposeParams& shapes = assembly.shapes;
  const Matrix& result = shapes.out;
  const int bytes = element_bytes(assembly.dtype);
  if (std::min(result.rows, result.cols) < skinny_side) {
    return assembly.load(result.rows < result.cols ? unzip_variant() : zip_variant(),
                         {{}, {{"kib", 16}, {"threads", 256}}});
  }
  if (bytes < 4) {
    return assembly.load(
        realigned_variant(),
        {{}, {{"tile_rows", 128}, {"tile_cols", 128}, {"order", 2}, {"align", 16}}});
  }
  return assembly.load(ordered_variant(),
                       {{}, {{"tile", bytes == 4 ? 64 : 32}, {"threads", 256}, {"order", 2}}});
}

Variant saving_step() {
  return {.name = "save",
          .summary = {},
          .file = "kernels/transpose/detail/rectangle/save.cuh",
          .parameters = {},
          .kernel = "transpose_save",
          .geometry = [](const Config&, const PiecesParams& params, int bytes) {
            return warp_per_slice(params.saved.rows, params.all, bytes);
          }};
}

Geometry moving_geometry(const Matrix& all, int bytes) {
  return warp_per_slice(divide_up(all.rows, warp_size), all, bytes);
}

/// The kernel of `slabs` itself, which takes the pieces where the variant takes the whole matrix.
Variant moving_step() {
  Variant step = slabs_variant();
  step.geometry = [](const Config&, const PiecesParams& params, int bytes) {
    return moving_geometry(params.all, bytes);
  };
  return step;
}

Variant host_step(decltype(Variant::run_on_host) run) {
  return {.name = {}, .summary = {}, .file = {}, .parameters = {}, .run_on_host = std::move(run)};
}

Variant on_either_device() {
  return {.name = {},
          .summary = "transposes slabs one into the place of another, and then moves their rows",
          .file = {},
          .parameters = {{"parts", {64, 128, 512, 2048}}},
          // Scratch stays under 2% of the matrix.
          .constraint =
              [](const Config& config, int) {
                return config["parts"] > 50 && config["parts"] <= RectanglePlan::most_parts;
              },
          .applies = [](const TransposeParams& x, int) { return x.out.rows != x.out.cols; },
          .scratch =
              [](const Config& config, const TransposeParams& params, int bytes) {
                return ScratchNeed{static_cast<std::size_t>(
                    plan_for(config, params, bytes).scratch_elements() * bytes)};
              },
          .assembled_for_one_shape = true};
}

}  // namespace

Variant slabs_variant() {
  Variant variant = on_either_device();
  variant.name = "slabs";
  variant.file = "kernels/transpose/slabs.cuh";
  variant.other_files = {plan_file,
                         saving_step().file,
                         ordered_variant().file,
                         realigned_variant().file,
                         unzip_variant().file,
                         zip_variant().file};
  variant.kernel = "transpose_slabs";
  variant.geometry = [](const Config&, const TransposeParams& params, int bytes) {
    return moving_geometry(params.out, bytes);
  };
  variant.assemble = [](const Assembly& assembly) {
    return run_plan(assembly, {load_slab_transpose(assembly), assembly.load(saving_step(), {}),
                               assembly.load(moving_step(), assembly.config)});
  };
  return variant;
}

Variant cpu_slabs_variant() {
  Variant variant = on_either_device();
  variant.name = "cpu-slabs";
  variant.file = "kernels/transpose/cpu_slabs.cpp";
  variant.other_files = {plan_file, "kernels/transpose/cpu_blocked.cpp"};
  variant.run_on_host = move_pieces_on_host;
  variant.assemble = [](const Assembly& assembly) {
    return run_plan(assembly,
                    {assembly.load(host_step(transpose_cpu_blocked), {{}, {{"tile", 64}}}),
                     assembly.load(host_step(save_pieces_on_host), {}),
                     assembly.load(cpu_slabs_variant(), assembly.config)});
  };
  return variant;
}

}  // namespace tilewright
