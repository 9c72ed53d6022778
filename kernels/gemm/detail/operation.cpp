#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "kernels/gemm/detail/ceiling.hpp"
#include "kernels/gemm/detail/panel_carry.hpp"
#include "kernels/gemm/detail/plan.hpp"
#include "kernels/gemm/detail/workload.hpp"
#include "kernels/gemm/variants.hpp"
#include "kernels/operations.hpp"

namespace tilewright {
namespace {

/// From a k of 1,024, f32split on Hopper promises an error no larger than strict cuBLAS's. Our
/// strict kernels cannot keep that promise, because cuBLAS may cut k more finely than they do.
bool is_too_inaccurate(const std::string& variant, const Problem& problem,
                       const DeviceInfo& device) {
  return arithmetic_of(problem.dtype) == Math::split && device.capability == 90 &&
         problem.shape[2] >= 1024 && variant != "split" && variant != "widened" &&
         variant != "sliced-mma" && variant != "cublas";
}

class Gemm final : public MatrixOperation {
 public:
  Gemm()
      : MatrixOperation(kernel_files(), {.name = "gemm",
                                         .dtypes = {"f32", "f64", "f32split", "bf16", "f16"},
                                         .shape_form = "MxNxK",
                                         .chunk_meaning = "depth of a panel, in elements",
                                         .variants = gemm_variants(),
                                         .tile_variants = gemm_tile_variants(),
                                         .has_thin_tiles = true}) {}

  Arguments arguments(const Problem& problem) const override {
    const Shape& shape = problem.shape;
    return gemm_arguments(
        {dense(shape[0], shape[2]), dense(shape[2], shape[1]), dense(shape[0], shape[1])},
        element_type(problem.dtype));
  }

  KernelParams bind(const Arguments& arguments) const override { return gemm_params(arguments); }

  Sides sides(const Arguments& arguments) const override {
    const auto [m, n, k] = GemmShape::of(arguments);
    return {m, n, k};
  }

  Work work(const Problem& problem) const override {
    return {.bytes = static_cast<double>(resident_bytes(problem)),
            .flops = 2 * GemmShape::of(arguments(problem)).multiply_adds()};
  }

  KernelSource source(const Variant& step, const Config& config,
                      const Problem& problem) const override {
    KernelSource result = MatrixOperation::source(step, config, problem);
    if (element_type(problem.dtype).kind == ElementType::Kind::bfloat) result.macros["BF16"] = "1";
    return result;
  }

  void specialise(KernelSource& source, const Placement& placement) const override {
    if (placement.column_major[gemm_a]) source.macros["A_COLUMN_MAJOR"] = "true";
    if (placement.column_major[gemm_b]) source.macros["B_COLUMN_MAJOR"] = "true";
  }

  Launch assemble(const Assembly& assembly, const Matrix& kept) const override {
    Launch multiply = MatrixOperation::assemble(assembly, kept);
    if (!assembly.streamed || arithmetic_of(assembly.dtype) != Math::split) return multiply;
    return with_panel_carry(assembly, variant(assembly.config.variant).on_gpu(),
                            std::move(multiply));
  }

  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override {
    std::vector<Space> all = MatrixOperation::spaces(problem, device);
    for (Space& space : all) {
      if (space.variant.starts_with("sliced")) keep_promising_tiles(space, params(problem));
      if (is_too_inaccurate(space.variant, problem, device)) space.only_when_named = true;
    }
    return all;
  }

  // Split arithmetic is the user's choice, and its winners are of no use without it.
  double distance(const Problem& wanted, const Problem& stored) const override {
    if (find_element_type(stored.dtype) == nullptr ||
        arithmetic_of(wanted.dtype) != arithmetic_of(stored.dtype))
      return std::numeric_limits<double>::infinity();
    return MatrixOperation::distance(wanted, stored) + (wanted.dtype == stored.dtype ? 0 : 0.25);
  }

  std::string ceiling_name(const Problem& problem, const DeviceInfo& device) const override {
    return device.is_gpu() ? gemm_ceiling(problem.dtype, device).name : "openblas";
  }

  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override {
    return std::make_unique<GemmWorkload>(*this, problem, device);
  }

 private:
  Index default_side(const Problem& /*problem*/, const DeviceInfo& device) const override {
    return device.is_gpu() ? 4096 : 1024;
  }

  // A deeper panel makes each launch more efficient, and leaves less room for the block of C.
  Index largest_chunk(const Problem& problem, std::size_t limit) const override {
    const double side = std::sqrt(static_cast<double>(limit) / element_bytes(problem.dtype));
    // Overlap needs several panels.
    const double overlaps =
        std::max(static_cast<double>(std::ranges::max(problem.shape)) / 8, 64.0);
    return std::bit_floor(static_cast<std::size_t>(std::min({side / 8, overlaps, 2048.0})));
  }

  std::unique_ptr<Plan> make_plan(const Budget& budget) const override {
    return make_gemm_plan(budget);
  }
};

}  // namespace

const MatrixOperation& gemm_operation() {
  static const Gemm operation;
  return operation;
}

}  // namespace tilewright
