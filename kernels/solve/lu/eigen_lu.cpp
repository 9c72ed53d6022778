#include "kernels/solve/lu/eigen_lu.hpp"

#include <Eigen/SparseLU>
#include <algorithm>
#include <climits>
#include <cmath>

#include "io/quantities.hpp"
#include "kernels/solve/lu/host_room.hpp"
#include "tilewright/error.hpp"

/// Takes the place of Eigen's own way to grow the arrays of the factors. That one holds an array
/// twice while it grows, frees it twice if the allocation fails, and overflows its 32-bit indices.
template <>
template <class Array>
Eigen::Index Eigen::internal::SparseLUImpl<double, int>::expand(Array& vec, Index& length,
                                                                Index /*nbElts*/, Index keep_prev,
                                                                Index& num_expansions) {
  constexpr Index first_length = 1 << 20;
  if (keep_prev == 0) {  // Otherwise another array has already set the length that both share.
    if (length == INT_MAX) throw tilewright::Error("the matrix's factors have over 2^31 nonzeros");
    const Index grown = std::min<Index>(length + length / 4 + 1, INT_MAX);
    // The other arrays have grown likewise, and may have yet to fill what they were granted.
    if (num_expansions > 0) tilewright::sparse::require_room(2 * sizeof(double) * (grown - length));
    length = num_expansions > 0 ? grown : std::min(length, first_length);
  }
  vec.conservativeResize(length);
  return 0;
}

namespace tilewright::sparse {
namespace {

using EigenMatrix = Eigen::SparseMatrix<double>;
using Permutation = Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int>;

/// The matrix is ordered before Eigen sees it, so that one SparseLU serves every ordering.
struct AsGiven {
  void operator()(const EigenMatrix& matrix, Permutation& order) const {
    order.setIdentity(matrix.cols());
  }
};

/// Hands the factors over one at a time, and frees each part as soon as it is copied. So they are
/// never in memory twice.
class EigenLu : public Eigen::SparseLU<EigenMatrix, AsGiven> {
 public:
  /// What SparseLU allocates for each row beside the factors: mostly a dense panel of 16 columns.
  static constexpr std::size_t workspace_bytes = 512;

  /// Call this before `take_lower`. Eigen keeps U's diagonal blocks among L's supernodes.
  void take_upper(Lu& lu) {
    m_mat.data().clear();
    m_mat.data().squeeze();
    lu.diagonal.resize(cols());
    lu.above.reserve(cols(), m_nnzU);
    for (int j = 0; j < cols(); ++j) {
      for (int i = m_glu.xusub[j]; i < m_glu.xusub[j + 1]; ++i)
        add(lu.above, m_glu.ucol[i], m_glu.usub[i]);
      for (SCMatrix::InnerIterator entry(m_Lstore, j); entry && entry.row() <= j; ++entry) {
        if (entry.row() == j) lu.diagonal[j] = entry.value();
        if (entry.row() < j) add(lu.above, entry.value(), entry.row());
      }
      lu.above.end_column();
    }
    m_glu.ucol.resize(0);
    m_glu.usub.resize(0);
  }

  void take_lower(Lu& lu) {
    lu.below.reserve(cols(), m_nnzL);
    for (int j = 0; j < cols(); ++j) {
      for (SCMatrix::InnerIterator entry(m_Lstore, j); entry; ++entry) {
        if (entry.row() > j) add(lu.below, entry.value(), entry.row());
      }
      lu.below.end_column();
    }
  }

  /// The first column that holds an infinity or a NaN, once both factors are taken.
  int first_overflow = INT_MAX;

 private:
  void add(Columns& triangle, double value, Index row) {
    if (!std::isfinite(value)) first_overflow = std::min(first_overflow, triangle.size());
    if (value != 0) triangle.add({value, static_cast<int>(row)});
  }
};

std::vector<int> order_of(const Permutation& places) {
  const Permutation order = places.inverse();
  return {order.indices().begin(), order.indices().end()};
}

/// Column j of the matrix goes to `places[j]`, and so does row j.
EigenMatrix to_eigen(const Columns& columns, const Permutation& places) {
  require_room(columns.nonzeros() * (sizeof(double) + sizeof(int)));
  EigenMatrix matrix(places.size(), places.size());
  matrix.reserve(columns.nonzeros());
  std::vector<Term> moved;
  for (int col = 0; const int j : order_of(places)) {
    moved.clear();
    for (const auto& [value, i] : columns[j]) moved.push_back({value, places.indices()[i]});
    std::ranges::sort(moved, {}, &Term::index);
    matrix.startVec(col);
    for (const auto& [value, row] : moved) matrix.insertBack(row, col) = value;
    ++col;
  }
  matrix.finalize();
  return matrix;
}

Permutation fill_reducing_places(const Columns& columns, Pivoting pivoting) {
  Permutation order;
  order.setIdentity(columns.size());
  if (pivoting == Pivoting::shuffled) {
    std::stable_sort(order.indices().begin(), order.indices().end(),
                     [](int i, int j) { return random_value(0, i) < random_value(0, j); });
    return order;
  }
  const EigenMatrix matrix = to_eigen(columns, order);
  require_room(columns.nonzeros() * 4 * (sizeof(double) + sizeof(int)));  // For A + A', and more.
  if (pivoting != Pivoting::near_diagonal) {
    Eigen::COLAMDOrdering<int>()(matrix, order);
    return order;
  }
  Eigen::AMDOrdering<int>()(matrix, order);
  return order.inverse();  // Eigen's two orderings point opposite ways.
}

}  // namespace

Lu factor_with(const Columns& columns, Pivoting pivoting) {
  const Permutation places = fill_reducing_places(columns, pivoting);
  EigenLu eigen;
  eigen.isSymmetric(pivoting == Pivoting::near_diagonal);
  eigen.setPivotThreshold(pivoting == Pivoting::near_diagonal ? 0.001 : 1);
  {
    const EigenMatrix ordered = to_eigen(columns, places);
    require_room(columns.size() * EigenLu::workspace_bytes +
                 columns.nonzeros() * (sizeof(double) + sizeof(int)));
    eigen.compute(ordered);
  }
  Lu lu = {.col_order = order_of(eigen.colsPermutation() * places)};

  // Only the message tells of a zero pivot. It counts the permuted columns, from 1.
  if (const std::string failure = eigen.lastErrorMessage(); !failure.empty()) {
    if (failure.find("ZERO COLUMN") == std::string::npos) throw std::bad_alloc();
    refuse_singular(lu.col_order.at(parse_integer(failure.substr(failure.rfind(' ') + 1)) - 1),
                    "is a combination of other columns");
  }

  lu.row_order = order_of(eigen.rowsPermutation() * places);
  eigen.take_upper(lu);
  eigen.take_lower(lu);
  for (int j = 0; j < lu.size(); ++j) {
    if (j == eigen.first_overflow || !std::isnormal(lu.diagonal[j]))
      refuse_singular(lu.col_order[j], "leaves the range of a double when it is factored");
  }
  return lu;
}

}  // namespace tilewright::sparse
