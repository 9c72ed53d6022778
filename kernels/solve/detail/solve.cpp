#include "tilewright/solve.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/stopwatch.hpp"
#include "kernels/solve/detail/operation.hpp"
#include "kernels/solve/detail/refine.hpp"
#include "runtime/runtime.hpp"
#include "tilewright/error.hpp"

namespace tilewright {
namespace {

using detail::SolveOperation;

/// Results are not checked if the factors keep every solve under this bound. It is 10,000 times
/// less than what a checked result may have, because the bound is an estimate, and because the
/// `inverse` variant rounds more than substitution does.
constexpr double safe_forward_error = 1e-5;

std::string ill_conditioned(double bound) {
  return fmt::format(
      "the matrix is ill-conditioned: the bound on a solution's forward error is {:.2g}, "
      "not under {}: reformulate the system, or set allow_inaccurate",
      bound, sparse::most_forward_error);
}

/// A graph would replay the kernels without the check, which runs on the host.
void refuse_capture(const DeviceInfo& device, OptionalStream stream) {
  if (!device.is_gpu() || !stream) return;
  const DeviceScope scope(device);
  if (!Capture::of(*stream)) return;
  throw InputError(
      "this solve cannot be captured in a CUDA graph, because the matrix is so ill-conditioned or "
      "badly scaled that each result must be checked on the host: solve outside the capture, "
      "scale the system, or set allow_inaccurate");
}

/// With a vector in each column.
Arguments vectors_of(const Factors& factors, const Matrix& b, const Matrix& x,
                     const SolveOptions& options) {
  require_well_formed(b, "B", sizeof(double));
  require_well_formed(x, "X", sizeof(double));
  if ((options.transposed ? b.cols : b.rows) != factors.size() || x.rows != b.rows ||
      x.cols != b.cols) {
    throw InputError(fmt::format("B is {}x{} and X is {}x{}: both must have one shape, with {} {}",
                                 b.rows, b.cols, x.rows, x.cols, factors.size(),
                                 options.transposed ? "columns" : "rows"));
  }
  return options.transposed ? detail::solve_arguments(transposed(b), transposed(x))
                            : detail::solve_arguments(b, x);
}

}  // namespace

Factors::Factors(std::shared_ptr<const SolveOperation> operation, const FactorOptions& options)
    : operation_(std::move(operation)) {
  if (options.allow_inaccurate) return;
  const sparse::Lu& lu = operation_->lu();
  // The bound covers only rounding errors. With an extreme pivot, ordinary vectors may underflow or
  // overflow.
  const auto is_extreme = [](double pivot) { return std::abs(std::log10(std::abs(pivot))) > 100; };
  checks_results_ = lu.needs_refinement || std::ranges::any_of(lu.diagonal, is_extreme) ||
                    sparse::ForwardError::of_any_solve(lu) > safe_forward_error;
  if (!checks_results_) return;
  const double bound = sparse::ForwardError(lu, operation_->matrix()).of_better_trial();
  if (bound >= sparse::most_forward_error) throw InputError(ill_conditioned(bound));
}

Factors Factors::of_matrix(std::int64_t size, std::span<const SparseEntry> matrix,
                           const FactorOptions& options) {
  sparse::Columns columns = sparse::checked_matrix(size, matrix);
  sparse::Lu lu = sparse::factor(columns);
  return {std::make_shared<SolveOperation>(std::move(lu), "the matrix", std::move(columns)),
          options};
}

Factors Factors::of_triangles(std::int64_t size, std::span<const SparseEntry> lower,
                              std::span<const SparseEntry> upper, const FactorOptions& options) {
  return {std::make_shared<SolveOperation>(sparse::lu_of_triangles(size, lower, upper)), options};
}

Factors Factors::of_table(std::int64_t size, std::span<const SparseEntry> table, TableForm form,
                          const FactorOptions& options) {
  return {std::make_shared<SolveOperation>(sparse::lu_of_table(size, table, form)), options};
}

std::int64_t Factors::size() const { return operation_->lu().size(); }

double forward_error_bound(const Factors& factors, MatrixView<const double> b,
                           MatrixView<const double> x, const SolveOptions& options) {
  const Arguments vectors = vectors_of(factors, untyped(b), untyped(x), options);
  const SolveOperation& operation = *factors.operation_;
  return sparse::ForwardError(operation.lu(), operation.matrix()).of(vectors[0], vectors[1]);
}

Run solve(Context& context, const Factors& factors, MatrixView<const double> b,
          MatrixView<double> x, const SolveOptions& options) {
  const Arguments vectors = vectors_of(factors, untyped(b), untyped(x), options);
  if (overlap(untyped(b), untyped(x), sizeof(double)))
    throw InputError("X overlaps B: give it memory of its own");

  detail::Runtime& runtime = detail::Runtime::of(context);
  Device& device = runtime.device();
  const bool checked = factors.checks_results() && elements(vectors[1]) > 0;
  if (checked) refuse_capture(device.info(), options.stream);
  runtime.watch(factors.operation_);
  const SolveOperation& operation = *factors.operation_;
  Run run = runtime.run(operation, "f64", vectors, options.stream);
  if (!checked) return run;

  const Stopwatch wall;
  const DeviceScope scope(device.info());
  const double bound = detail::refine_on_host(
      sparse::ForwardError(operation.lu(), operation.matrix()), vectors[0], vectors[1], device,
      device.callers_stream(options.stream.value_or(nullptr)));
  if (bound >= sparse::most_forward_error) throw Error(ill_conditioned(bound));
  run.seconds += wall.seconds();
  return run;
}

}  // namespace tilewright
