#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "tilewright/context.hpp"
#include "tilewright/matrix_view.hpp"

namespace tilewright {

/// One entry in coordinate (COO) form, indexed from 0. Any order will do, and duplicates are
/// summed.
struct SparseEntry {
  std::int64_t row;
  std::int64_t col;
  double value;
};

/// How both triangular factors are packed into one sparse matrix.
enum class TableForm {
  lu,          ///< L below the diagonal, without its ones, and U on and above it.
  zollenkopf,  ///< Each pivot's reciprocal, with its column below and its row to the right, both
               ///< divided by the pivot and negated.
};

namespace detail {
class SolveOperation;
}  // namespace detail

struct FactorOptions {
  /// Accepts a matrix so ill-conditioned that solutions may be wrong by a tenth or more, and checks
  /// no result.
  bool allow_inaccurate = false;
};

struct SolveOptions {
  bool transposed = false;  ///< Each vector is a row of B and of X, in place of a column.
  OptionalStream stream{};
};

/// The LU factors of a square, sparse matrix. They are immutable, copies share them, and any number
/// of contexts and threads may use them. Error messages count rows and columns from 1. Each factory
/// throws InputError if the matrix is too ill-conditioned to guarantee one digit of a solution.
class Factors {
 public:
  /// Factors the matrix on the host. A singular one is an InputError that names a column.
  static Factors of_matrix(std::int64_t size, std::span<const SparseEntry> matrix,
                           const FactorOptions& options = {});
  /// Takes existing factors L and U. An L with no diagonal entries has a unit diagonal.
  static Factors of_triangles(std::int64_t size, std::span<const SparseEntry> lower,
                              std::span<const SparseEntry> upper,
                              const FactorOptions& options = {});
  static Factors of_table(std::int64_t size, std::span<const SparseEntry> table,
                          TableForm form = TableForm::lu, const FactorOptions& options = {});

  std::int64_t size() const;
  /// True unless the factors alone guarantee five digits for every right-hand side. Then `solve`
  /// checks each result on the host, so it always waits for its work and cannot be captured.
  bool checks_results() const { return checks_results_; }

 private:
  explicit Factors(std::shared_ptr<const detail::SolveOperation> operation)
      : operation_(std::move(operation)) {}
  /// Throws if the matrix is too ill-conditioned.
  Factors(std::shared_ptr<const detail::SolveOperation> operation, const FactorOptions& options);

  friend class detail::SolveOperation;
  friend Run solve(Context& context, const Factors& factors, MatrixView<const double> b,
                   MatrixView<double> x, const SolveOptions& options);
  friend double forward_error_bound(const Factors& factors, MatrixView<const double> b,
                                    MatrixView<const double> x, const SolveOptions& options);
  std::shared_ptr<const detail::SolveOperation> operation_;
  bool checks_results_ = false;
};

/// Solves A X = B, where X must not overlap B. The first call copies the factors to the device,
/// where they count against the memory limit. If `factors.checks_results()`, X is refined in any
/// memory, and it is an Error if its `forward_error_bound` still reaches 0.1.
Run solve(Context& context, const Factors& factors, MatrixView<const double> b,
          MatrixView<double> x, const SolveOptions& options = {});

/// Bounds max|x - exact| / max|x| for every vector of X, as LAPACK's gerfs does. It runs on the
/// host, so B and X must be in memory that the host can read, and the solve must have ended.
double forward_error_bound(const Factors& factors, MatrixView<const double> b,
                           MatrixView<const double> x, const SolveOptions& options = {});

}  // namespace tilewright
