#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "kernels/operations.hpp"
#include "kernels/permute/detail/layout.hpp"
#include "kernels/permute/detail/plan.hpp"
#include "kernels/permute/detail/workload.hpp"
#include "kernels/permute/variants.hpp"
#include "kernels/transpose/detail/tuning_rules.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

constexpr std::size_t default_rank = 3;
constexpr double far = std::numeric_limits<double>::infinity();

double elements_of(const Problem& problem) {
  return std::accumulate(problem.shape.begin(), problem.shape.end(), 1.0, std::multiplies());
}

class Permute final : public MatrixOperation {
 public:
  Permute()
      : MatrixOperation(kernel_files(), {.name = "permute",
                                         .dtypes = transpose_operation().description().dtypes,
                                         .shape_form = "AxBxC...",
                                         .chunk_meaning = "square root of the elements in a tile",
                                         .variants = permute_variants(),
                                         .tile_variants = permute_tile_variants()}) {}

  Problem complete(Problem problem, const DeviceInfo& device) const override {
    // The shared checks of the type, and its default.
    problem.dtype = MatrixOperation::complete({.dtype = problem.dtype, .shape = {1}}, device).dtype;
    Shape& shape = problem.shape;
    if (shape.empty()) shape = {default_side(problem, device)};
    if (shape.size() == 1)
      shape = Shape(problem.axes.empty() ? default_rank : problem.axes.size(), shape[0]);
    const AxisOrder order = checked_axes(problem.axes, shape.size());
    problem.axes.assign(order.begin(), order.end());
    if (std::ranges::min(shape) < 1 || elements_of(problem) > 0x1p48) {
      throw InputError(fmt::format(
          "permute cannot be tuned for the shape {}: give sides of 1 or more, and at most 2^48 "
          "elements",
          format_shape(shape)));
    }
    return shape.size() > most_tensor_axes ? with_merged_axes(std::move(problem)) : problem;
  }

  // Small elements have short rows unless the tile is large, so there the largest is the default.
  std::vector<Space> spaces(const Problem& problem, const DeviceInfo& device) const override {
    std::vector<Space> all = MatrixOperation::spaces(problem, device);
    for (Space& space : all) {
      if (space.variant != "packed" || element_bytes(problem.dtype) >= 4) continue;
      std::ranges::sort(std::ranges::find(space.parameters, "kib", &Parameter::name)->values,
                        std::greater());
    }
    return all;
  }

  KernelSource source(const Variant& step, const Config& config,
                      const Problem& problem) const override {
    KernelSource result = MatrixOperation::source(step, config, problem);
    if (problem.streamed()) result.options = evict_first_options();
    return result;
  }

  // On the device, tiles are worked out from the shape, so a winner tells nothing of another
  // problem. On host data, it tells which streams and chunks suit the machine.
  double distance(const Problem& wanted, const Problem& stored) const override {
    const ElementType* const stored_type = find_element_type(stored.dtype);
    if (stored_type == nullptr || stored_type->bytes != element_bytes(wanted.dtype)) return far;
    try {
      if (complete(stored, {}) != stored) return far;
    } catch (const InputError&) {
      return far;  // The entry was edited by hand.
    }
    const Problem ours = with_merged_axes(wanted);
    const Problem theirs = with_merged_axes(stored);
    if (ours.shape == theirs.shape && ours.axes == theirs.axes) return 0;
    if (!wanted.streamed()) return far;
    return 1 + std::abs(std::log2(elements_of(wanted) / elements_of(stored)));
  }

  // The axes stay as the problem has them, because a call's strides may not let them merge.
  Arguments arguments(const Problem& problem) const override {
    return tensor_arguments(dense_axes(problem.shape, problem.axes), nullptr, nullptr,
                            element_type(problem.dtype));
  }

  KernelParams bind(const Arguments& arguments) const override { return permute_params(arguments); }

  // After the shape come the order of the output's axes, and all that decides which variants apply.
  Sides sides(const Arguments& arguments) const override {
    const Tensor& out = arguments[1].tensor;
    Sides sides{};
    std::copy_n(out.shape.begin(), out.rank, sides.begin());
    for (const int axis : out.memory_order())
      sides[most_tensor_axes] = sides[most_tensor_axes] * most_tensor_axes + axis;
    const PermuteParams params = permute_params(arguments);
    sides[most_tensor_axes + 1] = (has_adjacent_elements(params) ? 1 : 0) +
                                  (has_vector_rows(params, arguments[0].type.bytes) ? 2 : 0);
    return sides;
  }

  Shape shape_of(const Arguments& call) const override {
    const Tensor& in = call[0].tensor;
    return {in.shape.begin(), in.shape.begin() + in.rank};
  }

  std::vector<int> axes_of(const Arguments& call) const override {
    const Tensor& out = call[1].tensor;
    const auto order = out.memory_order();
    return {order.rend() - out.rank, order.rend()};
  }

  Work work(const Problem& problem) const override {
    return {.bytes = 2 * elements_of(problem) * element_bytes(problem.dtype)};
  }

  std::unique_ptr<Workload> workload(const Problem& problem, Device& device) const override {
    return std::make_unique<PermuteWorkload>(*this, problem, device);
  }

 private:
  Problem with_merged_axes(Problem problem) const {
    const ElementType& type = element_type(problem.dtype);
    const Arguments call = tensor_arguments(
        merged(dense_axes(problem.shape, problem.axes), nullptr, nullptr, type.bytes), type);
    problem.shape = shape_of(call);
    problem.axes = axes_of(call);
    return problem;
  }

  Index default_side(const Problem& problem, const DeviceInfo& device) const override {
    const std::size_t rank = problem.axes.empty() ? default_rank : problem.axes.size();
    const double side = std::pow(default_elements(problem, device, element_bytes(problem.dtype)),
                                 1 / static_cast<double>(rank));
    return round_up(static_cast<Index>(std::ceil(side)), side > 64 ? 16 : 1);
  }

  Index largest_chunk(const Problem& problem, std::size_t limit) const override {
    return largest_tile_side(
        elements_of(problem),
        static_cast<double>(limit) / PermutePlan::slots_per_stream / element_bytes(problem.dtype));
  }

  std::unique_ptr<Plan> make_plan(const Budget& budget) const override {
    return std::make_unique<PermutePlan>(budget);
  }
};

}  // namespace

const MatrixOperation& permute_operation() {
  static const Permute operation;
  return operation;
}

}  // namespace tilewright
