#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "cli/jobs/float_conversion.hpp"
#include "cli/jobs/jobs.hpp"
#include "kernels/gemm/detail/arguments.hpp"
#include "kernels/gemm/detail/plan.hpp"
#include "kernels/gemm/detail/scalars.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

/// An operand's file, seen as a matrix.
struct Factor {
  Matrix shape;  ///< As the GEMM sees it.
  FileMatrix stored;
  Shape sides;  ///< As NumPy sees it, after any transpose. A vector has one side.

  int bytes() const { return static_cast<int>(stored.element_bytes); }
};

/// A vector becomes a matrix of one row. As in NumPy, it is its own transpose.
Factor factor_in(const NpyFile& array, bool transpose) {
  const auto& [type, fortran_order, shape] = array.header;
  if (shape.size() > 2) {
    throw InputError(fmt::format("{} has {} dimensions: reshape it to a matrix or a vector",
                                 array.name, shape.size()));
  }
  if (type.kind != 'f' || (type.bytes != 2 && type.bytes != 4 && type.bytes != 8)) {
    throw InputError(fmt::format("{} holds {}: convert it to float16, float32 or float64",
                                 array.name, type.descr.substr(0, 80)));
  }
  const bool is_matrix = shape.size() == 2;
  const Matrix whole = is_matrix ? dense(shape[0], shape[1]) : dense(1, array.header.elements());
  // A single column has the same bytes in both orders, and is read fastest as one long row.
  const bool by_columns = whole.rows != 1 && (fortran_order || whole.cols == 1);
  const Matrix stored = by_columns ? dense(whole.cols, whole.rows) : whole;
  Factor factor = {by_columns != (transpose && is_matrix) ? transposed(stored) : stored,
                   matrix_in(array, stored, type.bytes), shape};
  if (transpose) std::ranges::reverse(factor.sides);
  if (type.big_endian) factor.stored.swapped_bytes = factor.bytes();
  return factor;
}

std::string describe(const Shape& sides, int bytes) {
  if (sides.size() == 2) return fmt::format("{}, float{}", format_shape(sides), 8 * bytes);
  return fmt::format("{}, float{}",
                     sides.empty() ? "one number" : fmt::format("a vector of {}", sides[0]),
                     8 * bytes);
}

std::string describe(const Factor& factor) {
  return fmt::format("{} ({})", factor.stored.name, describe(factor.sides, factor.bytes()));
}

/// The shape of `a @ b`: the inner sides vanish, so two vectors give one number.
Shape product_shape(const Factor& a, const Factor& b) {
  for (const Factor* factor : {&a, &b}) {
    if (!factor->sides.empty()) continue;
    throw InputError(
        fmt::format("{} has 0 dimensions: give a vector or a matrix, or scale with --alpha",
                    factor->stored.name));
  }
  if (a.sides.back() != b.sides.front()) {
    throw InputError(fmt::format("{} cannot be multiplied by {}: their inner sides must agree",
                                 describe(a), describe(b)));
  }
  Shape sides(a.sides.begin(), a.sides.end() - 1);
  sides.insert(sides.end(), b.sides.begin() + 1, b.sides.end());
  return sides;
}

/// For an A of one row, as in a matrix-vector product. Each element of B is used once, so large
/// tiles gain nothing, and its panels are runs of whole rows of its file. Null if none fit.
std::unique_ptr<Plan> vector_plan(Budget budget) {
  const GemmShape shape = GemmShape::of(budget.arguments);
  const auto panel = static_cast<Index>(std::min(budget.limit / 32, 32 * mib)) /
                     budget.arguments.output().type.bytes;
  const bool takes_all_k = budget.arguments[gemm_b].column_major && shape.k <= panel;
  const Index other_side = takes_all_k ? shape.k : shape.n;
  // GemmPlan widens a panel whose other side is short, to 4 chunk² elements.
  budget.chunk = std::min(panel / other_side, static_cast<Index>(std::sqrt(panel / 4)));
  if (budget.chunk == 0) return nullptr;
  if (takes_all_k) return std::make_unique<ResidentInputPlan>(gemm_a, budget);
  return std::make_unique<ResidentOutputPlan>(budget);
}

/// Each call rounds its tile of C, so for float16 each must take all of k. Null if no such plan
/// fits the limit.
std::unique_ptr<Plan> host_plan(const Arguments& whole, Math math, std::size_t limit) {
  const GemmShape shape = GemmShape::of(whole);
  const int bytes = whole.output().type.bytes;
  const auto suits = [&](const std::unique_ptr<Plan>& plan) {
    return plan && plan->peak_bytes() <= limit && (bytes > 2 || !plan->reduces());
  };
  Budget budget = {whole, limit, pass_streams, std::max({shape.m, shape.n, shape.k})};
  budget.math = math;
  if (shape.m == 1 && shape.k > 0) {
    if (std::unique_ptr<Plan> plan = vector_plan(budget); suits(plan)) return plan;
  }
  if (whole.bytes() <= limit) {
    if (std::unique_ptr<Plan> at_once = make_gemm_plan(budget); suits(at_once)) return at_once;
  }
  // The block of C crosses PCIe again for each panel, so the host's panels take more of k than the
  // device's do.
  budget.chunk = std::bit_floor(static_cast<std::size_t>(std::sqrt(limit / bytes) / 8));
  if (bytes > 2 || shape.k == 0) return make_gemm_plan(budget);

  for (; budget.chunk > 0; budget.chunk /= 2) {
    auto plan = std::make_unique<ResidentInputPlan>(shape.m < shape.n ? gemm_a : gemm_b, budget);
    if (plan->peak_bytes() <= limit) return plan;
  }
  return nullptr;
}

/// Adds the GEMM, and a regrouping pass for each matrix whose tiles would be short runs on the
/// disk. Those passes copy the files' own types, and only the GEMM's converts them.
void add_passes(FileJob& job, Pass gemm) {
  const ElementType type = gemm.arguments().output().type;
  const Arguments tiles = gemm.plan->tile_shapes();
  const auto in_strips = [&](const FileMatrix& matrix, int index) -> std::optional<FileMatrix> {
    Matrix tile = tiles[index];
    if (gemm.arguments()[index].column_major) std::swap(tile.rows, tile.cols);
    if (matrix.bytes() == 0 || elements(tile) == 0 ||
        !worth_regrouping(matrix, tile.cols, run_bytes(matrix, tile),
                          job.limit_to_divide(matrix.bytes())))
      return {};
    return job.scratch(matrix, tile.cols);
  };
  for (const int index : {gemm_a, gemm_b, gemm_c}) {
    FileMatrix& source = gemm.sources[index];
    if (const std::optional<FileMatrix> strips = in_strips(source, index)) {
      job.add(copy_pass(fmt::format("regroup {} into strips", source.name), source, *strips,
                        job.limit_to_divide(source.bytes())));
      source = *strips;
    }
    source = widened(source, type.bytes);
  }
  const FileMatrix output = gemm.target;
  const std::optional<FileMatrix> strips = in_strips(output, gemm_c);
  gemm.target = narrowed(strips.value_or(output), type.bytes);
  std::string dtype(dtype_of(type, gemm.plan->budget().math));
  job.add_on_device(std::move(gemm), gemm_call(std::move(dtype)));
  if (strips)
    job.add(copy_pass("join the strips of the product", *strips, output,
                      job.limit_to_divide(output.bytes())));
}

}  // namespace

void plan_gemm(FileJob& job, const std::filesystem::path& a_path,
               const std::filesystem::path& b_path, const GemmOptions& options) {
  Factor a = factor_in(job.open(a_path), options.transpose_a);
  Factor b = factor_in(job.open(b_path), options.transpose_b);
  job.protect(a_path);
  job.protect(b_path);
  const Shape sides = product_shape(a, b);
  if (b.sides.size() == 1) b.shape = transposed(b.shape);
  const int bytes = std::max(a.bytes(), b.bytes());  // NumPy promotes to the wider type.
  require_scalars_in_range(options, bytes);
  NpyHeader header = {parse_npy_type(fmt::format("'<f{}'", bytes)), false, sides};

  Factor old;
  if (options.beta != 0) {
    const NpyFile& array = job.open_output();
    old = factor_in(array, false);
    if (old.sides != sides || old.bytes() != bytes) {
      throw InputError(fmt::format("{} cannot be added to the product ({})", describe(old),
                                   describe(sides, bytes)));
    }
    header.fortran_order = array.header.fortran_order && sides.size() == 2;
  }
  // A column-major C is the row-major result of B' A'. A single column counts as one.
  if (a.shape.rows != 1 && (header.fortran_order || b.shape.cols == 1)) {
    std::swap(a, b);
    a.shape = transposed(a.shape);
    b.shape = transposed(b.shape);
  }
  if (options.alpha == 0) a.shape.cols = b.shape.rows = 0;

  const Matrix c = dense(a.shape.rows, b.shape.cols);
  const FileMatrix output = job.output(header, c, bytes);
  if (header.elements() == 0) return;
  // Another tiling could round differently, so the plan does not depend on the number of ranks.
  const auto plan_in = [&](int tile_bytes, Math math) {
    return host_plan(gemm_arguments({a.shape, b.shape, c, options.alpha, options.beta},
                                    element_type(dtype_of_size(tile_bytes))),
                     math, job.host_limit());
  };
  std::unique_ptr<Plan> plan = plan_in(bytes, options.math);
  // Float16 whose inner side fits no tile is summed in float32 tiles, and rounded as it is written.
  if (!plan) plan = plan_in(sizeof(float), Math::strict);
  add_passes(job, {"multiply", std::move(plan), {a.stored, b.stored, old.stored}, output});
}

}  // namespace tilewright
