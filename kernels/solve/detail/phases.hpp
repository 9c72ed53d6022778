// The analysis for level scheduling: which rows can be solved in parallel.
#pragma once

#include <vector>

#include "kernels/solve/lu/sparse.hpp"

namespace tilewright::sparse {

/// One row's work: the sum of `weight * x[index]` over its terms, for `x[target]`.
struct Update {
  int target;
  std::vector<Term> terms;
};

/// Updates that may run in any order, or all at once: none reads another's target.
struct Phase {
  std::vector<Update> updates{};
  bool adds = true;  ///< Whether the sums are added to their targets, or replace them.
};

using Phases = std::vector<Phase>;

/// A term of L or U in column `col`, scaled and renamed as table.cuh describes. It names its
/// target.
inline Term scaled_term(const Lu& lu, const Columns& triangle, int col, const Term& term) {
  // L U = D (D^-1 L D) (D^-1 U), and both of those have ones on their diagonals.
  const double pivot = &triangle == &lu.below ? lu.diagonal[col] : 1;
  return {-term.weight * pivot / lu.diagonal[term.index], lu.col_order[term.index]};
}

enum class Substitution { forward, backward };

/// Each row's distance from the start of forward substitution (L), or from the end of backward
/// substitution (U). Rows of one depth do not depend on each other.
std::vector<int> depths_of(const Columns& triangle);

/// The level schedule of forward (L) or backward (U) substitution, without empty levels. The
/// forward one ends with its narrow levels, and the backward one starts with them.
Phases levels_of(const Lu& lu, Substitution direction);

/// Partitioned inverses: replaces runs of levels by two phases each. The first sums the terms from
/// outside the run into the spare slots after the `size` others, and the second multiplies those by
/// the run's inverse. A run ends before its fill-in would exceed `fill` terms, or it would outgrow
/// the spare slots, or leave a larger residual than substitution may.
Phases with_inverses(const Phases& levels, int size, Index fill);

}  // namespace tilewright::sparse
