// How far a computed solution can be from the exact one.
#pragma once

#include <optional>
#include <vector>

#include "kernels/solve/lu/sparse.hpp"
#include "runtime/core/matrix.hpp"

namespace tilewright::sparse {

/// From this bound on, not even a solution's first digit is sure.
inline constexpr double most_forward_error = 0.1;

/// The bound of LAPACK's gerfs, in the infinity norm:
///
///     |x - exact| / |x|  <=  | abs(inverse(A)) (abs(r) + eps (k abs(A) abs(x) + abs(b))) | / |x|
///
/// Here r is the residual, and k is one more than the terms in each row, where gerfs has the
/// matrix's order. The bound is componentwise in A and b, so the scale of the rows makes no
/// difference to it.
class ForwardError {
 public:
  /// Without a matrix, A is L U, and abs(A) is abs(L) abs(U). Both must outlast this object.
  ForwardError(const Lu& lu, const std::optional<Columns>& matrix);

  /// One bound for all columns of X, which is infinite if one is not finite. It reaches
  /// `most_forward_error` only if the bound of some single column does.
  double of(const Matrix& b, const Matrix& x) const;
  /// The same, after iterative refinement of X if the factors need it, or the bound leaves half the
  /// digits in doubt.
  double after_refining(const Matrix& b, const Matrix& x) const;
  /// The lesser bound of two typical solves. If even that is large, the matrix is of no use.
  double of_better_trial() const;

  /// A bound that needs no X. It holds for substitution with these factors, with any right-hand
  /// side and any order of summation, as long as nothing underflows or overflows.
  static double of_any_solve(const Lu& lu);

 private:
  using Vector = std::vector<double>;

  struct Product {
    Vector values;  ///< A x.
    Vector sizes;   ///< abs(A) abs(x).
  };

  Product product(const Vector& x) const;
  Vector refined(const Vector& b, Vector x) const;
  /// What abs(inverse(A)) is multiplied with in the bound, already divided by |x|.
  Vector weights(const Vector& b, const Vector& x) const;
  /// | abs(inverse(A)) weights |.
  double weighted_inverse_norm(const Vector& weights) const;

  const Lu& lu_;
  const std::optional<Columns>& matrix_;
  Vector roundings_;  ///< k for each row.
};

}  // namespace tilewright::sparse
