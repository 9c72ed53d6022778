// The table: the LU factors, laid out by the host for one variant.
//
// Each row of the factors is divided by its pivot, and is indexed by its slot: the row of X that it
// ends up as. So a solve first scales and permutes B into the slots. Forward and backward
// substitution then consist only of terms `x[target] += weight * x[source]`, in the right order.
#pragma once

#include "kernels/solve/detail/params.cuh"
#include "runtime/core/both_sides.cuh"

namespace tilewright::sparse {

struct alignas(16) Term {
  double weight;
  int index;
};

/// Terms `first` up to `end`, added to the slot `target`.
struct alignas(16) RowTerms {
  int target;
  int first;
  int end;
};

constexpr int table_alignment = 256;

/// A table starts with a scale and then a slot for each row of B. The variant's own part follows.
TILEWRIGHT_BOTH_SIDES constexpr Index head_bytes(Index rows) {
  return (rows * 12 + table_alignment - 1) / table_alignment * table_alignment;
}

TILEWRIGHT_BOTH_SIDES inline const double* scales_of(const SolveParams& params) {
  return static_cast<const double*>(params.table.data);
}

TILEWRIGHT_BOTH_SIDES inline const int* slots_of(const SolveParams& params) {
  return reinterpret_cast<const int*>(scales_of(params) + params.x.rows);
}

template <class T>
TILEWRIGHT_BOTH_SIDES const T* body_of(const SolveParams& params, Index offset = 0) {
  const char* const table = static_cast<const char*>(params.table.data);
  return reinterpret_cast<const T*>(table + head_bytes(params.x.rows) + offset);
}

/// The terms of a table by levels, as in the CSR format: all the weights, and then all their
/// sources. That takes 12 bytes a term, where an array of Terms takes 16.
struct LevelTerms {
  TILEWRIGHT_BOTH_SIDES explicit LevelTerms(const SolveParams& params)
      : weights(body_of<double>(params)),
        sources(reinterpret_cast<const int*>(weights + params.part.term_count)) {}

  const double* weights;
  const int* sources;
};

/// A view of B or X, row-major or column-major.
struct Vectors {
  TILEWRIGHT_BOTH_SIDES explicit Vectors(const Matrix& matrix)
      : data(static_cast<double*>(matrix.data)),
        row_step(matrix.column_major ? 1 : matrix.stride),
        vector_step(matrix.column_major ? matrix.stride : 1) {}

  TILEWRIGHT_BOTH_SIDES double& operator()(Index row, Index vector) const {
    return data[row * row_step + vector * vector_step];
  }

  double* data;
  Index row_step;
  Index vector_step;
};

}  // namespace tilewright::sparse
