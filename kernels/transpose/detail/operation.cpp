#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "kernels/operations.hpp"
#include "kernels/transpose/detail/plan.hpp"
#include "kernels/transpose/detail/rectangle/plan.hpp"
#include "kernels/transpose/detail/tuning_rules.hpp"
#include "kernels/transpose/detail/workload.hpp"
#include "kernels/transpose/variants.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

std::vector<Variant> tile_variants(bool in_place) {
  std::vector<Variant> variants = transpose_tile_variants();
  // In place, a tile is transposed only after it has been copied out of the matrix.
  if (in_place)
    std::erase_if(variants, [](const Variant& variant) { return variant.reaches_host(); });
  return variants;
}

class Transpose final : public MatrixOperation {
 public:
  explicit Transpose(bool in_place)
      : MatrixOperation(kernel_files(),
                        {.name = in_place ? "transpose-inplace" : "transpose",
                         .dtypes = {"u8", "f16", "bf16", "f32", "f64", "c128"},
                         .shape_form = "ROWSxCOLS",
                         .chunk_meaning = "side of a tile, in elements",
                         .variants = in_place ? transpose_inplace_variants() : transpose_variants(),
                         .tile_variants = tile_variants(in_place)}),
        in_place_(in_place) {}

  Problem complete(Problem problem, const DeviceInfo& device) const override {
    problem = MatrixOperation::complete(std::move(problem), device);
    if (in_place_) require_sides_in_place(problem.shape[0], problem.shape[1]);
    if (problem.streamed() && !can_stream({problem.shape[0], problem.shape[1]})) {
      throw InputError(fmt::format(
          "{} is not square, so on the host only the CPU can transpose it in place: use --data "
          "device, with --device cpu for host data",
          format_shape(problem.shape)));
    }
    return problem;
  }

  bool can_stream(const Sides& sides) const override { return !in_place_ || sides[0] == sides[1]; }

  KernelSource source(const Variant& step, const Config& config,
                      const Problem& problem) const override {
    KernelSource result = MatrixOperation::source(step, config, problem);
    if (problem.streamed() && step.reach != Reach::everything)
      result.options = evict_first_options();
    return result;
  }

  // The short side decides which variant suits, far more than the size does. A configuration tuned
  // on a square matrix is of no use to a skinny one.
  double distance(const Problem& wanted, const Problem& stored) const override {
    const double by_size = MatrixOperation::distance(wanted, stored);
    if (in_place_ || wanted.streamed() || !std::isfinite(by_size)) return by_size;
    const int side = wanted.shape[0] < wanted.shape[1] ? 0 : 1;
    const bool unsuited = wanted.shape[side] < skinny_side && stored.shape[side] > most_fields;
    const double ratio =
        static_cast<double>(wanted.shape[side] + 1) / static_cast<double>(stored.shape[side] + 1);
    return unsuited ? std::numeric_limits<double>::infinity()
                    : by_size + 3 * std::abs(std::log2(ratio));
  }

  Arguments arguments(const Problem& problem) const override {
    const Matrix in = dense(problem.shape[0], problem.shape[1]);
    const Matrix out = dense(in.cols, in.rows);
    const ElementType& type = element_type(problem.dtype);
    return in_place_ ? Arguments{{out, type, Use::update}}
                     : Arguments{{in, type}, {out, type, Use::write}};
  }

  // A call in place has one argument. A step of its plan has two, which are tiles of that one.
  KernelParams bind(const Arguments& arguments) const override {
    return TransposeParams{arguments[0], arguments.output(), arguments.scratch};
  }

  Sides sides(const Arguments& arguments) const override {
    return {arguments.output().cols, arguments.output().rows};
  }

  Work work(const Problem& problem) const override {
    return {.bytes = 2.0 * problem.shape[0] * problem.shape[1] * element_bytes(problem.dtype)};
  }

  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override {
    return std::make_unique<TransposeWorkload>(*this, problem, device);
  }

 private:
  Index default_side(const Problem& problem, const DeviceInfo& device) const override {
    const double side = std::sqrt(default_elements(problem, device, element_bytes(problem.dtype)));
    return round_up(static_cast<Index>(std::ceil(side)), device.is_gpu() ? 1024 : 256);
  }

  Index largest_chunk(const Problem& problem, std::size_t limit) const override {
    const int slots =
        in_place_ ? InplaceTransposePlan::slots_per_stream : TransposePlan::slots_per_stream;
    return largest_tile_side(static_cast<double>(problem.shape[0]) * problem.shape[1],
                             static_cast<double>(limit) / slots / element_bytes(problem.dtype));
  }

  std::unique_ptr<Plan> make_plan(const Budget& budget) const override {
    if (in_place_) return std::make_unique<InplaceTransposePlan>(budget);
    return std::make_unique<TransposePlan>(budget);
  }

  bool in_place_;
};

}  // namespace

const MatrixOperation& transpose_operation() {
  static const Transpose operation(false);
  return operation;
}

const MatrixOperation& transpose_inplace_operation() {
  static const Transpose operation(true);
  return operation;
}

}  // namespace tilewright
